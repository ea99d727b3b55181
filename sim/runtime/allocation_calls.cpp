#include "sim/runtime/runtime.hpp"

using namespace lanewise::sim;

namespace {

constexpr std::size_t pitch_alignment = 512;

std::uint64_t number_of(const void* pointer) { return reinterpret_cast<std::uint64_t>(pointer); }

cudaError_t allocate(const char* call, void** pointer, std::size_t bytes, memory_kind kind) {
  return serve(call, [&](runtime& state) {
    void*& result = result_at(pointer) = nullptr;
    if (bytes == 0) return;
    global_memory& memory = state.gpu.memory;
    const char* name = kind == memory_kind::device    ? "a device buffer"
                       : kind == memory_kind::managed ? "a managed buffer"
                                                      : "a pinned buffer";
    const storage* made = memory.allocate(kind, {name, bytes, trace_here()});
    // A real H100 would have room, so failing the call would blame the program for our limit.
    if (made == nullptr &&
        bytes <= h100::memory_bytes - std::min(memory.used(), h100::memory_bytes)) {
      throw cannot_simulate(fmt::format(
          "{} asks for {} MiB, with {} of the simulated device's {} in use; raise --memory", call,
          bytes >> 20, memory.used() >> 20, memory.capacity() >> 20));
    }
    require(made != nullptr, cudaErrorMemoryAllocation, "{} bytes are more than an H100 has",
            bytes);
    result = reinterpret_cast<void*>(made->address);
  });
}

cudaError_t release(const char* call, void* pointer, bool pinned) {
  return serve(call, [&](runtime& state) {
    state.synchronize();
    if (pointer == nullptr) return;
    storage* found = state.gpu.memory.near(number_of(pointer));
    require(found != nullptr && !found->label->allocated_at.empty(), cudaErrorInvalidValue,
            "the pointer is not one that CUDA allocated");
    require(!found->freed, cudaErrorInvalidValue, "the memory has been freed already");
    require(found->address == number_of(pointer), cudaErrorInvalidValue,
            "the pointer is not the start of its allocation");
    require((found->kind == memory_kind::pinned) == pinned, cudaErrorInvalidValue,
            "the pointer is {}, which {} frees", found->label->name,
            pinned ? "cudaFree" : "cudaFreeHost");
    state.gpu.memory.free(*found, trace_here());
  });
}

const storage* live_at(const runtime& state, const void* pointer) {
  const storage* found = state.gpu.memory.near(number_of(pointer));
  return found != nullptr && !found->freed && found->holds(number_of(pointer), 1) ? found : nullptr;
}

// Pools have no state here, so all handles are this one.
cudaError_t give_pool(const char* call, cudaMemPool_t* pool) {
  return serve(call,
               [&](runtime& state) { result_at(pool) = reinterpret_cast<cudaMemPool_t>(&state); });
}

}  // namespace

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return allocate(__func__, pointer, bytes, memory_kind::device);
}
cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t) {
  return allocate(__func__, pointer, bytes, memory_kind::device);
}
cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t bytes, cudaMemPool_t, cudaStream_t) {
  return allocate(__func__, pointer, bytes, memory_kind::device);
}
cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned) {
  return allocate(__func__, pointer, bytes, memory_kind::managed);
}
cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return allocate(__func__, pointer, bytes, memory_kind::pinned);
}
cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned) {
  return allocate(__func__, pointer, bytes, memory_kind::pinned);
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  const std::size_t row_bytes = (width + pitch_alignment - 1) / pitch_alignment * pitch_alignment;
  if (pitch != nullptr) *pitch = row_bytes;
  return allocate(__func__, pitch != nullptr ? pointer : nullptr, row_bytes * height,
                  memory_kind::device);
}

cudaError_t cudaFree(void* pointer) { return release(__func__, pointer, false); }
cudaError_t cudaFreeAsync(void* pointer, cudaStream_t) { return release(__func__, pointer, false); }
cudaError_t cudaFreeHost(void* pointer) { return release(__func__, pointer, true); }

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned) {
  return serve(__func__, [&](runtime& state) {
    require(pointer != nullptr && bytes > 0, cudaErrorInvalidValue, "the range is empty");
    require(live_at(state, pointer) == nullptr, cudaErrorHostMemoryAlreadyRegistered,
            "the memory is registered already");
    state.gpu.memory.adopt(static_cast<std::byte*>(pointer),
                           {"registered host memory", bytes, trace_here()});
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return serve(__func__, [&](runtime& state) {
    storage* found = state.gpu.memory.near(number_of(pointer));
    require(found != nullptr && !state.gpu.memory.in_device_range(number_of(pointer)),
            cudaErrorHostMemoryNotRegistered, "the memory is not registered");
    state.gpu.memory.free(*found, {});
  });
}

cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned) {
  return serve(__func__, [&](runtime& state) {
    require(live_at(state, on_host) != nullptr, cudaErrorInvalidValue, "the memory is not pinned");
    result_at(on_device) = on_host;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return serve(__func__, [&](runtime& state) {
    cudaPointerAttributes& result = result_at(attributes) = {};
    const storage* found = live_at(state, pointer);
    result.type = found == nullptr                      ? cudaMemoryTypeUnregistered
                  : found->kind == memory_kind::pinned  ? cudaMemoryTypeHost
                  : found->kind == memory_kind::managed ? cudaMemoryTypeManaged
                                                        : cudaMemoryTypeDevice;
    result.device = found != nullptr ? 0 : cudaInvalidDeviceId;
    if (found != nullptr) result.devicePointer = const_cast<void*>(pointer);
    if (found == nullptr || found->host_visible()) result.hostPointer = const_cast<void*>(pointer);
  });
}

cudaError_t cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  return serve(__func__, [&](runtime& state) {
    result_at(total_bytes) = state.gpu.memory.capacity();
    result_at(free_bytes) = state.gpu.memory.capacity() - state.gpu.memory.used();
  });
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return serve(__func__, [&](runtime& state) {
    result_at(pointer) = reinterpret_cast<void*>(state.variable(symbol).address);
  });
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return serve(__func__, [&](runtime& state) { result_at(bytes) = state.variable(symbol).size; });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps*) {
  return give_pool(__func__, pool);
}
cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int) {
  return give_pool(__func__, pool);
}
cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int) { return give_pool(__func__, pool); }
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) {
  return accept(__func__);
}
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, size_t) { return accept(__func__); }
cudaError_t cudaMemPoolDestroy(cudaMemPool_t) { return accept(__func__); }
cudaError_t cudaStreamAttachMemAsync(cudaStream_t, void*, size_t, unsigned) {
  return accept(__func__);
}

#if CUDART_VERSION >= 13000
cudaError_t cudaMemPrefetchAsync(const void*, size_t, cudaMemLocation, unsigned, cudaStream_t) {
  return accept(__func__);
}
cudaError_t cudaMemAdvise(const void*, size_t, cudaMemoryAdvise, cudaMemLocation) {
  return accept(__func__);
}
#else
cudaError_t cudaMemPrefetchAsync(const void*, size_t, int, cudaStream_t) {
  return accept(__func__);
}
cudaError_t cudaMemAdvise(const void*, size_t, cudaMemoryAdvise, int) { return accept(__func__); }
#endif
