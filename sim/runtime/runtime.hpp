// The stand-in for libcudart. Every call is carried out before it returns, whatever its stream.
#pragma once

#include "debug/object.hpp"
#include "sim/code/module.hpp"
#include "sim/failure.hpp"
#include "sim/runtime/channel.hpp"

#include <cuda_runtime_api.h>
#include <fmt/format.h>

#include <mutex>

namespace lanewise::sim {

// A call that the real runtime would fail.
struct refusal {
  cudaError_t code;
  std::string why;
};

template <class... Parts>
void require(bool holds, cudaError_t code, fmt::format_string<Parts...> why, Parts&&... parts) {
  if (!holds) throw refusal{code, fmt::format(why, std::forward<Parts>(parts)...)};
}

// For a result that is returned through a pointer.
template <class T>
T& result_at(T* pointer) {
  require(pointer != nullptr, cudaErrorInvalidValue, "the pointer for the result is null");
  return *pointer;
}

// A fat binary, which is unpacked when it is first needed.
struct binary {
  const std::byte* fatbin;
  std::unique_ptr<module> loaded = nullptr;

  module& load();
};

// What the host's code calls a kernel or a variable.
struct host_symbol {
  binary* home;
  std::string name;
  bool launched = false;
  std::optional<debug::signature> signature = {};  // once it is launched, if the host code has -g
  std::optional<std::uint64_t> dynamic_shared_limit = {};
};

class runtime {
 public:
  // Never destroyed: programs make calls from their static destructors.
  static runtime& get();

  // Records the error as the calling thread's last, and returns it.
  cudaError_t refuse(const char* call, const refusal& refused);
  cudaError_t last_error(bool clear);
  // What the host does on waiting for the device: prints what kernels have printed.
  void synchronize();
  [[noreturn]] void stop(const std::string& why);

  void require_stream(cudaStream_t stream) const;
  storage& variable(const void* symbol);

  std::recursive_mutex mutex;
  channel events;
  device gpu;
  std::deque<binary> binaries;
  std::map<const void*, host_symbol> kernels;
  std::map<const void*, host_symbol> variables;
  std::map<cudaStream_t, unsigned> streams;  // with their flags
  cudaError_t fatal_error = cudaSuccess;     // every call fails once a kernel has crashed
  std::uint64_t resets = 0;

 private:
  runtime();
};

// Runs one call of the API.
template <class Body>
// NOLINTNEXTLINE(bugprone-exception-escape): if even a failure cannot be reported, the run must end
cudaError_t serve(const char* call, Body body) noexcept {
  runtime& state = runtime::get();
  const std::scoped_lock lock(state.mutex);
  try {
    state.events.progress(call, 0, 0);
    if (state.fatal_error != cudaSuccess) return state.fatal_error;
    body(state);
    state.events.findings(state.gpu);
    return cudaSuccess;
  } catch (const refusal& refused) {
    state.events.findings(state.gpu);
    return state.refuse(call, refused);
  } catch (const std::bad_alloc&) {
    state.stop("the host ran out of memory");
  } catch (const std::exception& failure) {
    state.stop(failure.what());
  }
}

// For a call whose arguments are hints, or that has nothing to do here.
inline cudaError_t accept(const char* call) {
  return serve(call, [](runtime&) {});
}

}  // namespace lanewise::sim
