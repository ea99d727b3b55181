// The runtime's functions that the capture library stands in front of, whether the runtime is
// NVIDIA's or the simulator.
#include "lab/capture/recorder.hpp"

#include "sim/counts.hpp"
#include "sim/ptx/fatbin.hpp"

#include <dlfcn.h>

#include <cstring>

using lanewise::lab::capture::recorder;

namespace {

template <auto Hook>
auto* next(const char* name) {
  static auto* const function = reinterpret_cast<decltype(Hook)>(dlsym(RTLD_NEXT, name));
  return function;
}

enum class kind : std::uint8_t { device, stream_ordered, managed, pinned, registered };

// Recycled memory may still hold an earlier kernel's answer, and the simulator fills what the host
// can see with a pattern. New managed memory is left alone on a GPU, where it is zeros.
void clear(void* pointer, std::size_t bytes, kind of_kind, cudaStream_t stream) {
  static const bool simulated = dlsym(RTLD_DEFAULT, lanewise::sim::take_activity_symbol) != nullptr;
  if (of_kind == kind::pinned || (of_kind == kind::managed && simulated))
    std::memset(pointer, 0, bytes);
  if (of_kind == kind::device || of_kind == kind::stream_ordered)
    cudaMemsetAsync(pointer, 0, bytes, stream);
  if (of_kind == kind::device) cudaStreamSynchronize(stream);
}

cudaError_t allocated(cudaError_t status, void* const* pointer, std::size_t bytes, kind of_kind,
                      cudaStream_t stream = cudaStreamPerThread) {
  if (status != cudaSuccess || bytes == 0) return status;
  clear(*pointer, bytes, of_kind, stream);
  recorder::get().add_allocation(*pointer, bytes, of_kind > kind::stream_ordered);
  return status;
}

template <class Free>
cudaError_t freed(void* pointer, Free free) {
  recorder::get().remove_allocation(pointer);
  return free(pointer);
}

template <class Launch, class Function>
cudaError_t launch_through(Launch launch, Function function, dim3 grid, dim3 block,
                           void** arguments, std::size_t shared_bytes, cudaStream_t stream,
                           bool cooperative = false) {
  return recorder::get().launch(
      {function, {grid, block, shared_bytes, stream, nullptr, 0}, arguments, cooperative},
      [&] { return launch(function, grid, block, arguments, shared_bytes, stream); });
}

}  // namespace

#pragma GCC visibility push(default)
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): what nvcc's code calls
extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  void** handle = next<__cudaRegisterFatBinary>(__func__)(wrapper);
  recorder::get().add_module(handle,
                             static_cast<const lanewise::sim::ptx::fatbin_wrapper*>(wrapper)->data);
  return handle;
}

void __cudaRegisterFunction(void** handle, const char* function, char* device_function,
                            const char* name, int thread_limit, uint3* thread, uint3* block,
                            dim3* block_size, dim3* grid_size, int* warp_size) {
  next<__cudaRegisterFunction>(__func__)(handle, function, device_function, name, thread_limit,
                                         thread, block, block_size, grid_size, warp_size);
  recorder::get().add_kernel(handle, function, name);
}

void __cudaRegisterVar(void** handle, char* twin, char* device_address, const char* name,
                       int is_extern, std::size_t bytes, int constant, int global) {
  next<__cudaRegisterVar>(__func__)(handle, twin, device_address, name, is_extern, bytes, constant,
                                    global);
  recorder::get().add_variable(handle, twin, name, bytes, false);
}

void __cudaRegisterManagedVar(void** handle, void** twin, char* device_address, const char* name,
                              int is_extern, std::size_t bytes, int constant, int global) {
  next<__cudaRegisterManagedVar>(__func__)(handle, twin, device_address, name, is_extern, bytes,
                                           constant, global);
  recorder::get().add_variable(handle, static_cast<void*>(twin), name, bytes, true);
}

cudaError_t __cudaGetKernel(cudaKernel_t* handle, const void* function) {
  const cudaError_t status = next<__cudaGetKernel>(__func__)(handle, function);
  if (status == cudaSuccess) recorder::get().add_handle(*handle, function);
  return status;
}

cudaError_t __cudaLaunchKernel(cudaKernel_t handle, dim3 grid, dim3 block, void** arguments,
                               std::size_t shared_bytes, cudaStream_t stream) {
  return launch_through(next<__cudaLaunchKernel>(__func__), handle, grid, block, arguments,
                        shared_bytes, stream);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  return launch_through(next<cudaLaunchKernel>(__func__), function, grid, block, arguments,
                        shared_bytes, stream);
}

cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block,
                                        void** arguments, size_t shared_bytes,
                                        cudaStream_t stream) {
  return launch_through(next<cudaLaunchCooperativeKernel>(__func__), function, grid, block,
                        arguments, shared_bytes, stream, true);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* shape, const void* function,
                                void** arguments) {
  const auto forward = [&, real = next<cudaLaunchKernelExC>(__func__)] {
    return real(shape, function, arguments);
  };
  return shape != nullptr ? recorder::get().launch({function, *shape, arguments}, forward)
                          : forward();
}

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return allocated(next<cudaMalloc>(__func__)(pointer, bytes), pointer, bytes, kind::device);
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  const cudaError_t status = next<cudaMallocPitch>(__func__)(pointer, pitch, width, height);
  return status != cudaSuccess ? status : allocated(status, pointer, *pitch * height, kind::device);
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* made, cudaExtent extent) {
  const cudaError_t status = next<cudaMalloc3D>(__func__)(made, extent);
  return status != cudaSuccess
             ? status
             : allocated(status, &made->ptr, made->pitch * extent.height * extent.depth,
                         kind::device);
}

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
  return allocated(next<cudaMallocAsync>(__func__)(pointer, bytes, stream), pointer, bytes,
                   kind::stream_ordered, stream);
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  return allocated(next<cudaMallocFromPoolAsync>(__func__)(pointer, bytes, pool, stream), pointer,
                   bytes, kind::stream_ordered, stream);
}

cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned flags) {
  return allocated(next<cudaMallocManaged>(__func__)(pointer, bytes, flags), pointer, bytes,
                   kind::managed);
}

cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return allocated(next<cudaMallocHost>(__func__)(pointer, bytes), pointer, bytes, kind::pinned);
}

cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  return allocated(next<cudaHostAlloc>(__func__)(pointer, bytes, flags), pointer, bytes,
                   kind::pinned);
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned flags) {
  return allocated(next<cudaHostRegister>(__func__)(pointer, bytes, flags), &pointer, bytes,
                   kind::registered);
}

cudaError_t cudaFree(void* pointer) { return freed(pointer, next<cudaFree>(__func__)); }
cudaError_t cudaFreeHost(void* pointer) { return freed(pointer, next<cudaFreeHost>(__func__)); }
cudaError_t cudaHostUnregister(void* pointer) {
  return freed(pointer, next<cudaHostUnregister>(__func__));
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  recorder::get().remove_allocation(pointer);
  return next<cudaFreeAsync>(__func__)(pointer, stream);
}

cudaError_t cudaDeviceReset() {
  recorder::get().remove_allocations();
  return next<cudaDeviceReset>(__func__)();
}
#pragma GCC visibility pop
