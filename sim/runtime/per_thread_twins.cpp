// With `--default-stream per-thread`, a program calls a twin of each function that takes a stream.
#include "sim/runtime/kernel_calls.hpp"

namespace {

template <auto Function, class... Arguments>
auto twin_of(cudaError_t (* /*signature*/)(Arguments...)) {
  return +[](Arguments... arguments) {
    lanewise::sim::null_stream_is_per_thread = true;
    const cudaError_t result = Function(arguments...);
    lanewise::sim::null_stream_is_per_thread = false;
    return result;
  };
}

}  // namespace

// An indirect function takes its signature from its resolver, so none has to be written out again.
#define LANEWISE_EXPANDED_TWIN(name, suffix)                                \
  extern "C" {                                                              \
  static decltype(&(name)) resolve_##name() { return twin_of<name>(name); } \
  [[gnu::ifunc("resolve_" #name)]] decltype(name) name##suffix;             \
  }
#define LANEWISE_TWIN(name, suffix) LANEWISE_EXPANDED_TWIN(name, suffix)

// NOLINTBEGIN(*-reserved-identifier, readability-identifier-naming)
LANEWISE_TWIN(cudaMemcpy, _ptds)
LANEWISE_TWIN(cudaMemcpy2D, _ptds)
LANEWISE_TWIN(cudaMemcpy3D, _ptds)
LANEWISE_TWIN(cudaMemcpyFromSymbol, _ptds)
LANEWISE_TWIN(cudaMemcpyToSymbol, _ptds)
LANEWISE_TWIN(cudaMemset, _ptds)
LANEWISE_TWIN(cudaMemset2D, _ptds)
LANEWISE_TWIN(cudaMemset3D, _ptds)

LANEWISE_TWIN(__cudaLaunchKernel, _ptsz)
LANEWISE_TWIN(cudaEventRecord, _ptsz)
LANEWISE_TWIN(cudaEventRecordWithFlags, _ptsz)
LANEWISE_TWIN(cudaFreeAsync, _ptsz)
LANEWISE_TWIN(cudaGraphInstantiateWithParams, _ptsz)
LANEWISE_TWIN(cudaGraphLaunch, _ptsz)
LANEWISE_TWIN(cudaGraphUpload, _ptsz)
LANEWISE_TWIN(cudaLaunchCooperativeKernel, _ptsz)
LANEWISE_TWIN(cudaLaunchHostFunc, _ptsz)
LANEWISE_TWIN(cudaLaunchKernel, _ptsz)
LANEWISE_TWIN(cudaLaunchKernelExC, _ptsz)
LANEWISE_TWIN(cudaMallocAsync, _ptsz)
LANEWISE_TWIN(cudaMallocFromPoolAsync, _ptsz)
LANEWISE_TWIN(cudaMemPrefetchAsync, _ptsz)
LANEWISE_TWIN(cudaMemcpy2DAsync, _ptsz)
LANEWISE_TWIN(cudaMemcpy3DAsync, _ptsz)
LANEWISE_TWIN(cudaMemcpyAsync, _ptsz)
LANEWISE_TWIN(cudaMemcpyFromSymbolAsync, _ptsz)
LANEWISE_TWIN(cudaMemcpyToSymbolAsync, _ptsz)
LANEWISE_TWIN(cudaMemset2DAsync, _ptsz)
LANEWISE_TWIN(cudaMemset3DAsync, _ptsz)
LANEWISE_TWIN(cudaMemsetAsync, _ptsz)
LANEWISE_TWIN(cudaStreamAddCallback, _ptsz)
LANEWISE_TWIN(cudaStreamAttachMemAsync, _ptsz)
LANEWISE_TWIN(cudaStreamBeginCapture, _ptsz)
LANEWISE_TWIN(cudaStreamBeginCaptureToGraph, _ptsz)
LANEWISE_TWIN(cudaStreamEndCapture, _ptsz)
LANEWISE_TWIN(cudaStreamGetCaptureInfo, _ptsz)
LANEWISE_TWIN(cudaStreamGetDevice, _ptsz)
LANEWISE_TWIN(cudaStreamGetFlags, _ptsz)
LANEWISE_TWIN(cudaStreamGetId, _ptsz)
LANEWISE_TWIN(cudaStreamGetPriority, _ptsz)
LANEWISE_TWIN(cudaStreamIsCapturing, _ptsz)
LANEWISE_TWIN(cudaStreamQuery, _ptsz)
LANEWISE_TWIN(cudaStreamSetAttribute, _ptsz)
LANEWISE_TWIN(cudaStreamSynchronize, _ptsz)
LANEWISE_TWIN(cudaStreamUpdateCaptureDependencies, _ptsz)
LANEWISE_TWIN(cudaStreamWaitEvent, _ptsz)
// NOLINTEND(*-reserved-identifier, readability-identifier-naming)
