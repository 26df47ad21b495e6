#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef void *Tensor, *Optimizer, *Device, *ByteBuffer, *CUDAStream;

// A FALLIBLE function returns an error string, or NULL.
#define FALLIBLE(name, parameters, arguments) const char *name parameters;
#define PLAIN(result, name, parameters, arguments) result name parameters;
#include "gotorch.inc"
#include "shim.inc"
#undef FALLIBLE
#undef PLAIN

// Opens the shared object and points every forwarder at it. Returns the loader's error, or NULL.
const char *frugal_load(const char *path);

// Defined in autograd.go.
extern int frugalBackward(uintptr_t rule, Tensor output_grad, Tensor *input_grads);
