// The device's description, and errors.
#include "sim/runtime/runtime.hpp"

#include <cstring>

using namespace lanewise::sim;

namespace {

constexpr int registers = 65536;
constexpr int constant_bytes = 65536;
constexpr int l2_bytes = 50 << 20;
constexpr int memory_bus_bits = 5120;

void require_device(int device) {
  require(device == 0, cudaErrorInvalidDevice, "there is no device {}", device);
}

cudaError_t give(const char* call, int* result, int value) {
  return serve(call, [&](runtime&) { result_at(result) = value; });
}

// Any other attribute is of something that the simulator does not have.
std::uint64_t value_of(cudaDeviceAttr attribute) {
  switch (attribute) {
    case cudaDevAttrMaxThreadsPerBlock: return h100::threads_per_block;
    case cudaDevAttrMaxBlockDimX:
    case cudaDevAttrMaxBlockDimY:
    case cudaDevAttrMaxBlockDimZ:
      return h100::block_extents[static_cast<std::size_t>(attribute - cudaDevAttrMaxBlockDimX)];
    case cudaDevAttrMaxGridDimX:
    case cudaDevAttrMaxGridDimY:
    case cudaDevAttrMaxGridDimZ:
      return h100::grid_extents[static_cast<std::size_t>(attribute - cudaDevAttrMaxGridDimX)];
    case cudaDevAttrMaxSharedMemoryPerBlock: return h100::shared_bytes_per_block;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return h100::shared_bytes_opted_in;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return h100::shared_bytes_per_multiprocessor;
    case cudaDevAttrReservedSharedMemoryPerBlock: return reserved_shared_bytes;
    case cudaDevAttrTotalConstantMemory: return constant_bytes;
    case cudaDevAttrWarpSize: return warp_size;
    case cudaDevAttrMaxPitch: return INT32_MAX;
    case cudaDevAttrMaxRegistersPerBlock:
    case cudaDevAttrMaxRegistersPerMultiprocessor: return registers;
    case cudaDevAttrClockRate: return 1'980'000;
    case cudaDevAttrMemoryClockRate: return 2'619'000;
    case cudaDevAttrGlobalMemoryBusWidth: return memory_bus_bits;
    case cudaDevAttrL2CacheSize: return l2_bytes;
    case cudaDevAttrMultiProcessorCount: return h100::multiprocessors;
    case cudaDevAttrMaxThreadsPerMultiProcessor: return h100::threads_per_multiprocessor;
    case cudaDevAttrMaxBlocksPerMultiprocessor: return h100::blocks_per_multiprocessor;
    case cudaDevAttrComputeCapabilityMajor: return 9;
    case cudaDevAttrAsyncEngineCount:
    case cudaDevAttrCanMapHostMemory:
    case cudaDevAttrConcurrentKernels:
    case cudaDevAttrConcurrentManagedAccess:
    case cudaDevAttrCooperativeLaunch:
    case cudaDevAttrHostRegisterSupported:
    case cudaDevAttrManagedMemory:
    case cudaDevAttrMemoryPoolsSupported:
    case cudaDevAttrUnifiedAddressing: return 1;
    default: return 0;
  }
}

void describe(cudaDeviceProp& device) {
  const auto set = []<class Field>(Field& field, cudaDeviceAttr attribute) {
    field = static_cast<Field>(value_of(attribute));
  };
  std::strcpy(device.name, "Lanewise simulator (an H100's limits)");
  for (int axis = 0; axis < 3; ++axis) {
    set(device.maxThreadsDim[axis], static_cast<cudaDeviceAttr>(cudaDevAttrMaxBlockDimX + axis));
    set(device.maxGridSize[axis], static_cast<cudaDeviceAttr>(cudaDevAttrMaxGridDimX + axis));
  }
  set(device.maxThreadsPerBlock, cudaDevAttrMaxThreadsPerBlock);
  set(device.sharedMemPerBlock, cudaDevAttrMaxSharedMemoryPerBlock);
  set(device.sharedMemPerBlockOptin, cudaDevAttrMaxSharedMemoryPerBlockOptin);
  set(device.sharedMemPerMultiprocessor, cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  set(device.reservedSharedMemPerBlock, cudaDevAttrReservedSharedMemoryPerBlock);
  set(device.totalConstMem, cudaDevAttrTotalConstantMemory);
  set(device.warpSize, cudaDevAttrWarpSize);
  set(device.memPitch, cudaDevAttrMaxPitch);
  set(device.regsPerBlock, cudaDevAttrMaxRegistersPerBlock);
  set(device.regsPerMultiprocessor, cudaDevAttrMaxRegistersPerMultiprocessor);
  set(device.memoryBusWidth, cudaDevAttrGlobalMemoryBusWidth);
  set(device.l2CacheSize, cudaDevAttrL2CacheSize);
  set(device.multiProcessorCount, cudaDevAttrMultiProcessorCount);
  set(device.maxThreadsPerMultiProcessor, cudaDevAttrMaxThreadsPerMultiProcessor);
  set(device.maxBlocksPerMultiProcessor, cudaDevAttrMaxBlocksPerMultiprocessor);
  set(device.major, cudaDevAttrComputeCapabilityMajor);
  device.asyncEngineCount = device.canMapHostMemory = device.concurrentKernels =
      device.concurrentManagedAccess = device.cooperativeLaunch = device.hostRegisterSupported =
          device.managedMemory = device.memoryPoolsSupported = device.unifiedAddressing = 1;
#if CUDART_VERSION < 13000
  set(device.clockRate, cudaDevAttrClockRate);
  set(device.memoryClockRate, cudaDevAttrMemoryClockRate);
#endif
}

struct error_words {
  const char* name;
  const char* text;
};

// The errors that the simulator gives.
error_words words_for(cudaError_t code) {
  switch (code) {
    case cudaSuccess: return {"cudaSuccess", "no error"};
    case cudaErrorInvalidValue: return {"cudaErrorInvalidValue", "invalid argument"};
    case cudaErrorMemoryAllocation: return {"cudaErrorMemoryAllocation", "out of memory"};
    case cudaErrorInvalidConfiguration:
      return {"cudaErrorInvalidConfiguration", "invalid configuration argument"};
    case cudaErrorInvalidPitchValue:
      return {"cudaErrorInvalidPitchValue", "invalid pitch argument"};
    case cudaErrorInvalidSymbol: return {"cudaErrorInvalidSymbol", "invalid device symbol"};
    case cudaErrorInvalidMemcpyDirection:
      return {"cudaErrorInvalidMemcpyDirection", "invalid copy direction"};
    case cudaErrorInvalidDeviceFunction:
      return {"cudaErrorInvalidDeviceFunction", "invalid device function"};
    case cudaErrorInvalidDevice: return {"cudaErrorInvalidDevice", "invalid device ordinal"};
    case cudaErrorInvalidPtx: return {"cudaErrorInvalidPtx", "the PTX cannot be compiled"};
    case cudaErrorInvalidResourceHandle:
      return {"cudaErrorInvalidResourceHandle", "invalid resource handle"};
    case cudaErrorSymbolNotFound: return {"cudaErrorSymbolNotFound", "named symbol not found"};
    case cudaErrorAssert: return {"cudaErrorAssert", "device-side assert triggered"};
    case cudaErrorLaunchFailure: return {"cudaErrorLaunchFailure", "unspecified launch failure"};
    case cudaErrorCooperativeLaunchTooLarge:
      return {"cudaErrorCooperativeLaunchTooLarge", "too many blocks in cooperative launch"};
    case cudaErrorHostMemoryAlreadyRegistered:
      return {"cudaErrorHostMemoryAlreadyRegistered", "the memory is already registered"};
    case cudaErrorHostMemoryNotRegistered:
      return {"cudaErrorHostMemoryNotRegistered", "the memory is not registered"};
    default: return {"unrecognized error code", "unrecognized error code"};
  }
}

cudaError_t last_error(bool clear) {
  runtime& state = runtime::get();
  const std::scoped_lock lock(state.mutex);
  return state.last_error(clear);
}

}  // namespace

cudaError_t cudaGetLastError() { return last_error(true); }
cudaError_t cudaPeekAtLastError() { return last_error(false); }
const char* cudaGetErrorName(cudaError_t code) { return words_for(code).name; }
const char* cudaGetErrorString(cudaError_t code) { return words_for(code).text; }

cudaError_t cudaGetDeviceCount(int* count) { return give(__func__, count, 1); }
cudaError_t cudaGetDevice(int* device) { return give(__func__, device, 0); }
cudaError_t cudaDriverGetVersion(int* version) { return give(__func__, version, CUDART_VERSION); }
cudaError_t cudaRuntimeGetVersion(int* version) { return give(__func__, version, CUDART_VERSION); }
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp*) {
  return give(__func__, device, 0);
}
cudaError_t cudaDeviceCanAccessPeer(int* can, int, int) { return give(__func__, can, 0); }

cudaError_t cudaSetDevice(int device) {
  return serve(__func__, [&](runtime&) { require_device(device); });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return serve(__func__, [&](runtime&) {
    require_device(device);
    result_at(value) = static_cast<int>(value_of(attribute));
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return serve("cudaGetDeviceProperties", [&](runtime& state) {
    require_device(device);
    describe(result_at(properties) = {});
    properties->totalGlobalMem = state.gpu.memory.capacity();
  });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least != nullptr) *least = 0;
  if (greatest != nullptr) *greatest = -5;
  return accept(__func__);
}

cudaError_t cudaDeviceReset() {
  runtime& state = runtime::get();
  const std::scoped_lock lock(state.mutex);
  state.synchronize();
  state.gpu.memory.free_allocations();
  state.streams.clear();
  state.fatal_error = cudaSuccess;
  ++state.resets;
  return cudaSuccess;
}

cudaError_t cudaSetDeviceFlags(unsigned) { return accept(__func__); }
cudaError_t cudaDeviceSetLimit(cudaLimit, size_t) { return accept(__func__); }
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache) { return accept(__func__); }
// NOLINTBEGIN(readability-identifier-naming): their header is an optional part of the toolkit
extern "C" cudaError_t cudaProfilerStart() { return accept(__func__); }
extern "C" cudaError_t cudaProfilerStop() { return accept(__func__); }
// NOLINTEND(readability-identifier-naming)
