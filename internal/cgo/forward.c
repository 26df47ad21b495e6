// Defines the C functions of GoTorch and of the shim as calls through pointers that are filled at run time.
#include "forward.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#include <sys/resource.h>

// glibc reserves 64 MB of addresses for each thread. Under a limit on those, as batch systems set, Go would find none left.
__attribute__((constructor)) static void spare_addresses(void) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) mallopt(M_ARENA_MAX, 1);
}
#endif

// Until then a call does nothing. GoTorch makes one while it initialises, asking for no threads on a one-CPU machine.
#define FORWARD(result, name, parameters, arguments, unloaded) \
  static result(*loaded_##name) parameters;                    \
  result name parameters { return loaded_##name ? loaded_##name arguments : unloaded; }
#define FALLIBLE(name, parameters, arguments) FORWARD(const char *, name, parameters, arguments, "libtorch is not loaded")
#define PLAIN(result, name, parameters, arguments) FORWARD(result, name, parameters, arguments, (result)0)
#include "gotorch.inc"
#include "shim.inc"
#undef FORWARD

// By default glibc hands each large tensor back to the kernel, and faulting its pages in again for the next batch
// costs more than the arithmetic.
static void reuse_freed_memory(void) {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 512 << 20);
  mallopt(M_TOP_PAD, 64 << 20);
#endif
}

// glibc reuses no block above 32 MB, which a batch of long traces passes. In huge pages, which libtorch asks for if this
// variable is set before it loads, such a tensor takes 512 times fewer faults. It would warn on a kernel without them.
static void prefer_huge_pages(void) {
  if (access("/sys/kernel/mm/transparent_hugepage", F_OK) == 0) setenv("THP_MEM_ALLOC_ENABLE", "1", 0);
}

// LLVM's OpenMP, which conda's libtorch uses, lets idle threads spin for 200 ms. That gains nothing on an idle machine,
// and on a busy one they take the core from the thread that they are waiting for.
static void shorten_spinning(void *library) {
  void (*set_defaults)(const char *) = dlsym(library, "kmp_set_defaults");
  if (set_defaults && !getenv("KMP_BLOCKTIME") && !getenv("OMP_WAIT_POLICY")) set_defaults("KMP_BLOCKTIME=100us");
}

const char *frugal_load(const char *path) {
  prefer_huge_pages();
  void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
  if (!library) return dlerror();
#define FORWARD(result, name, parameters, arguments, unloaded) \
  if (!(loaded_##name = dlsym(library, #name))) return "it lacks " #name;
#include "gotorch.inc"
#include "shim.inc"
  reuse_freed_memory();
  shorten_spinning(library);
  return NULL;
}
