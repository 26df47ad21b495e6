// What GoTorch's wrapper lacks: any libtorch operator by name, and gradients that cannot abort the process.
// There is no arithmetic here. Tensors are GoTorch's handles, and errors are GoTorch's strings.
#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/core/AutogradState.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/custom_function.h>

#include "cgotorch/torchdef.h"

namespace {

// Mirrors `argument` in call.go. A list is a header whose `integer` counts the elements that follow it.
enum Kind : int64_t { kNone, kDefault, kTensor, kInt, kFloat, kBool, kDevice, kInts, kTensors };
struct Argument {
  Kind kind;
  union {
    int64_t integer;
    double real;
    Tensor tensor;
    Device device;
  };
};

template <typename F>
const char *guarded(F &&body) {
  try {
    body();
    return nullptr;
  } catch (const c10::Error &e) {
    return exception_str(e.what_without_backtrace());
  } catch (const std::exception &e) {
    return exception_str(e.what());
  } catch (...) {
    return exception_str("unknown C++ exception");
  }
}

Tensor handle(at::Tensor t) { return t.defined() ? new at::Tensor(std::move(t)) : nullptr; }

std::vector<at::Tensor> tensors(const Tensor *handles, int64_t count) {
  std::vector<at::Tensor> list;
  for (int64_t i = 0; i < count; i++) list.push_back(*handles[i]);
  return list;
}

c10::IValue fallback(const c10::Argument &declared) {
  TORCH_CHECK(declared.default_value(), "argument ", declared.name(), " has no default");
  return *declared.default_value();
}

// Reads one argument and moves `next` past it.
c10::IValue decode(const Argument *&next, const c10::Argument &declared) {
  const Argument &a = *next++;
  switch (a.kind) {
    case kDefault: return fallback(declared);
    case kTensor: return *a.tensor;
    case kInt: return a.integer;
    case kFloat: return a.real;
    case kBool: return a.integer != 0;
    case kDevice: return *a.device;
    case kInts: {
      std::vector<int64_t> list;
      for (int64_t i = 0; i < a.integer; i++) list.push_back(next++->integer);
      if (*declared.type() == *c10::ListType::ofBools()) return std::vector<bool>(list.begin(), list.end());
      return list;
    }
    case kTensors: {
      std::vector<at::Tensor> list;
      for (int64_t i = 0; i < a.integer; i++) list.push_back(*next++->tensor);
      return list;
    }
    default: return {};
  }
}

// Fills `input_grads` with new handles and returns 0, or returns 1 when the Go side failed.
using Callback = int (*)(uintptr_t rule, Tensor output_grad, Tensor *input_grads);
struct Rule {
  Tensor output;
  Callback callback;
  uintptr_t id;
};

// A node of the graph whose backward pass is written in Go.
struct GoFunction : torch::autograd::Function<GoFunction> {
  static at::Tensor forward(torch::autograd::AutogradContext *ctx, at::TensorList inputs, const Rule &rule) {
    ctx->saved_data["inputs"] = static_cast<int64_t>(inputs.size());
    ctx->saved_data["callback"] = reinterpret_cast<int64_t>(rule.callback);
    ctx->saved_data["id"] = static_cast<int64_t>(rule.id);
    return rule.output->detach();
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext *ctx,
                                                 torch::autograd::variable_list output_grads) {
    std::vector<Tensor> handles(ctx->saved_data["inputs"].toInt());
    auto callback = reinterpret_cast<Callback>(ctx->saved_data["callback"].toInt());
    TORCH_CHECK(callback(ctx->saved_data["id"].toInt(), &output_grads[0], handles.data()) == 0, "backward failed");
    torch::autograd::variable_list grads(handles.size() + 1);  // the last stands for `rule`
    for (size_t i = 0; i < handles.size(); i++) {
      if (handles[i]) grads[i] = std::move(*std::unique_ptr<at::Tensor>(handles[i]));
    }
    return grads;
  }
};

// On a GPU too, float32 means float32, sums are kept in it, and a seed repeats a run.
const bool exact = [] {
  auto &context = at::globalContext();
  context.setAllowTF32CuDNN(false);
  context.setAllowBF16ReductionCuBLAS(false);
  context.setDeterministicCuDNN(true);
  return true;
}();

}  // namespace

extern "C" {

const char *Frugal_FindOperator(const char *name, const char *overload, void **op) {
  return guarded([&] { *op = new c10::OperatorHandle(c10::Dispatcher::singleton().findSchemaOrThrow(name, overload)); });
}

// Calls an operator. Arguments left out take their defaults; the first `wanted` results come back.
const char *Frugal_Call(void *op, const void *arguments, int64_t count, Tensor *results, int64_t wanted) {
  return guarded([&] {
    const auto &entry = *static_cast<c10::OperatorHandle *>(op);
    auto next = static_cast<const Argument *>(arguments);
    const auto end = next + count;
    torch::jit::Stack stack;
    for (const auto &declared : entry.schema().arguments()) {
      stack.push_back(next < end ? decode(next, declared) : fallback(declared));
    }
    TORCH_CHECK(next == end, "too many arguments");
    entry.callBoxed(stack);
    for (int64_t i = 0; i < wanted; i++) results[i] = handle(std::move(stack.at(i)).toTensor());
  });
}

const char *Frugal_Read(Tensor t, void *destination, int8_t dtype, int64_t count) {
  return guarded([&] {
    at::from_blob(destination, {count}, at::ScalarType(dtype)).view(t->sizes()).copy_(t->detach());
  });
}

const char *Frugal_Alias(Tensor t, bool requires_grad, Tensor *result) {
  return guarded([&] { *result = handle(t->detach().requires_grad_(requires_grad)); });
}

const char *Frugal_Gradients(Tensor loss, Tensor *inputs, int64_t count, Tensor *grads) {
  return guarded([&] {
    // Otherwise the backward passes of all scopes would queue for a GPU's one thread.
    c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
    auto list = torch::autograd::grad({*loss}, tensors(inputs, count));
    for (int64_t i = 0; i < count; i++) grads[i] = handle(list[i]);
  });
}

const char *Frugal_Attach(Tensor output, Tensor *inputs, int64_t count, void *callback, uintptr_t id, Tensor *result) {
  return guarded([&] {
    const auto list = tensors(inputs, count);
    *result = handle(GoFunction::apply(at::TensorList(list), Rule{output, reinterpret_cast<Callback>(callback), id}));
  });
}

// Both settings belong to the calling OS thread.
void Frugal_SetGradMode(bool enabled) { at::GradMode::set_enabled(enabled); }

const char *Frugal_SetThreads(int32_t count) {
  return guarded([&] {
    if (at::get_num_threads() != count) at::set_num_threads(count);
  });
}

}  // extern "C"
