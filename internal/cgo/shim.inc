// The functions of shim/src/shim.cc.
FALLIBLE(Frugal_FindOperator, (const char *name, const char *overload, void **op), (name, overload, op))
FALLIBLE(Frugal_Call, (void *op, const void *arguments, int64_t count, Tensor *results, int64_t wanted),
         (op, arguments, count, results, wanted))
FALLIBLE(Frugal_Read, (Tensor t, void *destination, int8_t dtype, int64_t count), (t, destination, dtype, count))
FALLIBLE(Frugal_Alias, (Tensor t, bool requires_grad, Tensor *result), (t, requires_grad, result))
FALLIBLE(Frugal_Gradients, (Tensor loss, Tensor *inputs, int64_t count, Tensor *grads), (loss, inputs, count, grads))
FALLIBLE(Frugal_Attach, (Tensor output, Tensor *inputs, int64_t count, void *callback, uintptr_t id, Tensor *result),
         (output, inputs, count, callback, id, result))
PLAIN(void, Frugal_SetGradMode, (bool enabled), (enabled))
FALLIBLE(Frugal_SetThreads, (int32_t count), (count))
