// The calls that cuda.cpp does not define succeed, and do nothing.
#include "driver/cuda/api.h"

#define KRN_SUCCEED(name, symbol, ...)                                                                                 \
  extern "C" [[gnu::weak]] int symbol() { return 0; }
KRN_CUDA_CALLS(KRN_SUCCEED)
