// Registering, describing and launching kernels.
#include "sim/checks/padding.hpp"
#include "sim/checks/reaching_host.hpp"
#include "sim/exec/launch.hpp"
#include "sim/ptx/fatbin.hpp"
#include "sim/ptx/names.hpp"
#include "sim/runtime/runtime.hpp"

#include <algorithm>
#include <cstring>

using namespace lanewise::sim;

namespace {

struct configuration {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes;
  cudaStream_t stream;
};

// A launch's arguments may launch kernels too.
thread_local std::vector<configuration> configurations;
// Between the two calls that nvcc turns <<<...>>> into. In CUDA 12 the second is cudaLaunchKernel,
// whose result the program then has no way to read.
thread_local bool in_chevron_launch = false;

struct found_kernel {
  host_symbol& symbol;
  kernel& code;

  [[nodiscard]] std::uint64_t most_threads() const {
    const std::uint64_t bound = code.entry->source->max_threads;
    return bound != 0 ? bound : h100::threads_per_block;
  }

  [[nodiscard]] std::uint64_t most_dynamic_shared_bytes() const {
    return symbol.dynamic_shared_limit.value_or(
        h100::shared_bytes_per_block -
        std::min(code.static_shared_bytes, h100::shared_bytes_per_block));
  }
};

found_kernel find_kernel(runtime& state, const void* function) {
  const auto found = state.kernels.find(function);
  require(found != state.kernels.end(), cudaErrorInvalidDeviceFunction,
          "the function is not a kernel");
  return {found->second, found->second.home->load().link(found->second.name)};
}

void require_allowed(const found_kernel& target, const launch_shape& shape) {
  // CUDA 13 reports as an invalid value what CUDA 12 called an invalid configuration.
  constexpr cudaError_t bad_shape =
      CUDART_VERSION >= 13000 ? cudaErrorInvalidValue : cudaErrorInvalidConfiguration;
  const auto fits = [](const coordinates& extents, const coordinates& limits) {
    return std::ranges::equal(
        extents, limits, [](auto extent, auto limit) { return extent >= 1 && extent <= limit; });
  };
  const std::string& name = target.code.name;
  require(fits(shape.block, h100::block_extents) && shape.threads() <= h100::threads_per_block,
          bad_shape, "{} has blocks of {} threads; the limit is 1 to 1024 in all, and 64 along z",
          name, fmt::join(shape.block, "x"));
  require(fits(shape.grid, h100::grid_extents), bad_shape,
          "{} has a grid of {} blocks; the limit is 1 to 2^31 - 1 along x, and 65535 along y and z",
          name, fmt::join(shape.grid, "x"));
  require(shape.threads() <= target.most_threads(), cudaErrorInvalidValue,
          "{} has blocks of {} threads, past its __launch_bounds__ of {}", name, shape.threads(),
          target.most_threads());
  require(target.code.static_shared_bytes <= h100::shared_bytes_per_block, cudaErrorInvalidPtx,
          "{} has {} bytes of static shared memory; the limit is 49152", name,
          target.code.static_shared_bytes);
  require(shape.dynamic_shared_bytes <= target.most_dynamic_shared_bytes(), cudaErrorInvalidValue,
          "{} asks for {} bytes of dynamic shared memory; the limit is {} unless "
          "cudaFuncSetAttribute raises it",
          name, shape.dynamic_shared_bytes, target.most_dynamic_shared_bytes());
  const std::uint64_t resident =
      std::uint64_t{h100::multiprocessors} *
      resident_blocks_per_multiprocessor(target.code, shape.threads(), shape.dynamic_shared_bytes);
  require(!shape.cooperative || shape.blocks() <= resident, cudaErrorCooperativeLaunchTooLarge,
          "{} has {} blocks, but only {} can be resident", name, shape.blocks(), resident);
}

void introduce(runtime& state, const found_kernel& target, const void* function) {
  const ptx::module& source = target.code.parent->source();
  state.events.kernel_first_launched(target.code.name, !source.debug, !source.files.empty());
  const auto on_host = lanewise::debug::address_of(function);
  if (on_host && !ptx::is_library_kernel(target.code.name))
    target.symbol.signature = lanewise::debug::function_at(*on_host);
}

void launch(runtime& state, const void* function, const configuration& given, void** arguments,
            bool cooperative) {
  state.require_stream(given.stream);
  const found_kernel target = find_kernel(state, function);
  const launch_shape shape{{given.grid.x, given.grid.y, given.grid.z},
                           {given.block.x, given.block.y, given.block.z},
                           given.shared_bytes,
                           cooperative};
  require_allowed(target, shape);
  if (!std::exchange(target.symbol.launched, true)) introduce(state, target, function);

  std::vector<std::byte> parameters(target.code.parameter_bytes);
  for (std::size_t i = 0; const ptx::variable& parameter : target.code.entry->source->parameters) {
    require(arguments != nullptr && arguments[i] != nullptr, cudaErrorInvalidValue,
            "an argument of {} is missing", target.code.name);
    std::memcpy(parameters.data() + target.code.parameter_offsets[i], arguments[i],
                parameter.bytes());
    ++i;
  }
  if (const auto& signature = target.symbol.signature)
    learn_item_types(state.gpu.memory, *signature, target.code.parameter_offsets, parameters);
  const launch_end end = run(state.gpu, target.code, shape, parameters);
  if (!state.gpu.memory.host_visible().empty()) check_host_visible_memory(state.gpu, trace_here());
  if (end == launch_end::hung && state.events.open()) state.stop("");
  if (end != launch_end::completed)
    state.fatal_error =
        end == launch_end::assertion_failed ? cudaErrorAssert : cudaErrorLaunchFailure;
}

cudaError_t serve_launch(const void* function, const configuration& given, void** arguments,
                         bool cooperative, const char* call) {
  return serve(call,
               [&](runtime& state) { launch(state, function, given, arguments, cooperative); });
}

binary* binary_of(void** handle) { return reinterpret_cast<binary*>(handle); }

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): what nvcc's code calls
extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  runtime& state = runtime::get();
  const std::scoped_lock lock(state.mutex);
  return reinterpret_cast<void**>(
      &state.binaries.emplace_back(static_cast<const ptx::fatbin_wrapper*>(wrapper)->data));
}

void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}
void __cudaUnregisterFatBinary(void** /*handle*/) {}
char __cudaInitModule(void** /*handle*/) { return 1; }

void __cudaRegisterFunction(void** handle, const char* host_function, char* /*device_function*/,
                            const char* name, int /*thread_limit*/, uint3*, uint3*, dim3*, dim3*,
                            int*) {
  serve(__func__, [&](runtime& state) {
    state.kernels.try_emplace(host_function, binary_of(handle), name);
    state.events.kernel_registered(ptx::readable_name(name));
  });
}

void __cudaRegisterVar(void** handle, char* host_variable, char* /*device_address*/,
                       const char* name, int /*is_extern*/, std::size_t /*bytes*/, int /*constant*/,
                       int /*global*/) {
  serve(__func__, [&](runtime& state) {
    state.variables.try_emplace(host_variable, binary_of(handle), name);
  });
}

void __cudaRegisterManagedVar(void** handle, void** host_pointer, char* /*device_address*/,
                              const char* name, int /*is_extern*/, std::size_t /*bytes*/,
                              int /*constant*/, int /*global*/) {
  serve(__func__, [&](runtime& state) {
    const storage* memory = binary_of(handle)->load().variable(name);
    if (memory == nullptr) return;
    *host_pointer = memory->data();
    state.variables.try_emplace(memory->data(), binary_of(handle), name);
  });
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t shared_bytes,
                                     cudaStream_t stream) {
  configurations.push_back({grid, block, shared_bytes, stream});
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared_bytes,
                                       void* stream) {
  if (configurations.empty()) return cudaErrorMissingConfiguration;
  const configuration given = configurations.back();
  configurations.pop_back();
  in_chevron_launch = true;
  std::tie(*grid, *block, *shared_bytes, *static_cast<cudaStream_t*>(stream)) =
      std::tie(given.grid, given.block, given.shared_bytes, given.stream);
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(cudaKernel_t* handle, const void* function) {
  *handle = static_cast<cudaKernel_t>(const_cast<void*>(function));
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(cudaKernel_t handle, dim3 grid, dim3 block, void** arguments,
                               std::size_t shared_bytes, cudaStream_t stream) {
  in_chevron_launch = false;
  return serve_launch(handle, {grid, block, shared_bytes, stream}, arguments, false, "the launch");
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  const char* call = std::exchange(in_chevron_launch, false) ? "the launch" : __func__;
  return serve_launch(function, {grid, block, shared_bytes, stream}, arguments, false, call);
}

cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block,
                                        void** arguments, size_t shared_bytes,
                                        cudaStream_t stream) {
  return serve_launch(function, {grid, block, shared_bytes, stream}, arguments, true, __func__);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function,
                                void** arguments) {
  return serve("cudaLaunchKernelEx", [&](runtime& state) {
    require(config != nullptr, cudaErrorInvalidValue, "the configuration is null");
    bool cooperative = false;
    for (const cudaLaunchAttribute& one : std::span(config->attrs, config->numAttrs)) {
      if (one.id == cudaLaunchAttributeClusterDimension)
        throw cannot_simulate(
            "the program launches thread block clusters, which are not supported");
      cooperative |= one.id == cudaLaunchAttributeCooperative && one.val.cooperative != 0;
    }
    launch(state, function,
           {config->gridDim, config->blockDim, config->dynamicSmemBytes, config->stream}, arguments,
           cooperative);
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return serve(__func__, [&](runtime& state) {
    const found_kernel target = find_kernel(state, function);
    cudaFuncAttributes& result = result_at(attributes) = {};
    result.sharedSizeBytes = target.code.static_shared_bytes;
    result.localSizeBytes = target.code.entry->stack_bytes;
    result.maxThreadsPerBlock = static_cast<int>(target.most_threads());
    result.numRegs = 32;  // only ptxas knows; this many never limit occupancy
    result.ptxVersion = static_cast<int>(target.code.parent->source().architecture);
    result.binaryVersion = 90;
    result.maxDynamicSharedSizeBytes = static_cast<int>(target.most_dynamic_shared_bytes());
  });
}

cudaError_t cudaFuncGetParamInfo(const void* function, size_t index, size_t* offset,
                                 size_t* bytes) {
  return serve(__func__, [&](runtime& state) {
    const kernel& code = find_kernel(state, function).code;
    const std::vector<ptx::variable>& parameters = code.entry->source->parameters;
    require(index < parameters.size(), cudaErrorInvalidValue, "{} has no parameter {}", code.name,
            index);
    result_at(offset) = code.parameter_offsets[index];
    if (bytes != nullptr) *bytes = parameters[index].bytes();
  });
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  return serve(__func__, [&](runtime& state) {
    const found_kernel target = find_kernel(state, function);
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return;
    const auto bytes = static_cast<std::uint64_t>(value);
    require(value >= 0 && bytes + target.code.static_shared_bytes <= h100::shared_bytes_opted_in,
            cudaErrorInvalidValue, "a block has at most {} bytes of shared memory",
            h100::shared_bytes_opted_in);
    target.symbol.dynamic_shared_limit = bytes;
  });
}

cudaError_t cudaFuncSetCacheConfig(const void*, cudaFuncCache) { return accept(__func__); }

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks,
                                                                   const void* function,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned /*flags*/) {
  return serve("cudaOccupancyMaxActiveBlocksPerMultiprocessor", [&](runtime& state) {
    require(threads > 0, cudaErrorInvalidValue, "the block size is {}", threads);
    const found_kernel target = find_kernel(state, function);
    const auto count = static_cast<std::uint64_t>(threads);
    const bool fits =
        count <= target.most_threads() && shared_bytes <= target.most_dynamic_shared_bytes();
    result_at(blocks) =
        fits
            ? static_cast<int>(resident_blocks_per_multiprocessor(target.code, count, shared_bytes))
            : 0;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function,
                                                          int threads, size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads,
                                                                shared_bytes, 0);
}
