#include "python/src/device_guard.hpp"

#include <lanewise/error.hpp>

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <string>

namespace lanewise::python {
namespace {

// The driver is not linked, so that the module loads without one.
template <class Function>
Function* driver_function(const char* name) {
  void* found = nullptr;
  cudaGetDriverEntryPointByVersion(name, &found, CUDART_VERSION / 1000 * 1000, cudaEnableDefault);
  return reinterpret_cast<Function*>(found);
}

}  // namespace

// Going back by cudaSetDevice would start a context, of some 500 MB, on a GPU that the process may
// never have used. So it is the context that is put back, even if there was none.
device_guard::device_guard(int gpu) {
  int current = 0;
  check_cuda(cudaGetDevice(&current), "find the current GPU");
  if (current == gpu) return;
  driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent")(&previous_context_);
  check_cuda(cudaSetDevice(gpu), "switch to the array's GPU");
  switched_ = true;
}

device_guard::~device_guard() {
  if (switched_) driver_function<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent")(previous_context_);
}

void check_cuda(int status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw error(error_code::cuda, std::string("lanewise: could not ") + doing + ": " +
                                    cudaGetErrorString(static_cast<cudaError_t>(status)));
}

}  // namespace lanewise::python
