#include "sim/runtime/runtime.hpp"

#include "sim/ptx/fatbin.hpp"
#include "sim/runtime/settings.hpp"

#include <link.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

namespace lanewise::sim {
namespace {

constexpr int could_not_judge = 2;

struct pending_error {
  cudaError_t code = cudaSuccess;
  std::size_t refusal = 0;
};

thread_local pending_error pending;

std::uint64_t number_set(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::strtoull(text, nullptr, 10) : otherwise;
}

limits limits_set() {
  const limits usual;
  return {number_set(setting::memory_bytes, usual.memory_bytes),
          number_set(setting::ptx_bytes, usual.ptx_bytes), number_set(setting::steps, usual.steps)};
}

// These reach the driver without passing through the runtime.
int refuse_gpu_library(dl_phdr_info* object, std::size_t /*size*/, void* state) {
  const std::string_view path = object->dlpi_name;
  const std::string_view file = path.substr(path.rfind('/') + 1);
  for (const char* name : {"libcublas", "libcufft", "libcurand", "libcusparse", "libcusolver",
                           "libcudnn", "libnccl", "libnpp", "libcuda.so"}) {
    if (file.starts_with(name))
      static_cast<runtime*>(state)->stop(
          fmt::format("the program uses {}, which is not supported", file));
  }
  return 0;
}

// Not safe in a signal handler, but the process is lost anyway.
void tell_of_crash(int signal, siginfo_t* details, void* /*context*/) {
  const runtime& state = runtime::get();
  state.events.crashed(trace_here(),
                       signal == SIGSEGV && state.gpu.memory.in_device_range(
                                                reinterpret_cast<std::uint64_t>(details->si_addr)));
  std::raise(signal);
}

void watch_for_crashes() {
  static std::array<std::byte, 1 << 18> room;  // the crash may be that the stack is full
  const stack_t spare{.ss_sp = room.data(), .ss_flags = 0, .ss_size = room.size()};
  sigaltstack(&spare, nullptr);
  struct sigaction action{};
  action.sa_sigaction = tell_of_crash;
  action.sa_flags = static_cast<int>(SA_SIGINFO | SA_RESETHAND | SA_ONSTACK);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT})
    sigaction(signal, &action, nullptr);
}

void finish() {
  runtime& state = runtime::get();
  const std::scoped_lock lock(state.mutex);
  state.synchronize();
  state.events.totals(state.gpu);
}

}  // namespace

module& binary::load() {
  if (loaded) return *loaded;
  device& gpu = runtime::get().gpu;
  const std::size_t bytes = ptx::fatbin_bytes(
      std::span<const std::byte, ptx::fatbin_header_bytes>(fatbin, ptx::fatbin_header_bytes));
  loaded = std::make_unique<module>(gpu, ptx::ptx_in({fatbin, bytes}, gpu.limits.ptx_bytes));
  return *loaded;
}

runtime::runtime()
    : events(static_cast<int>(number_set(setting::channel, UINT64_MAX))),
      gpu(limits_set(), number_set(setting::profile, 0) != 0) {
  gpu.on_progress = [this](const std::string& kernel, std::uint64_t done, std::uint64_t blocks) {
    events.progress(kernel, done, blocks);
  };
  dl_iterate_phdr(refuse_gpu_library, this);
  if (events.open()) watch_for_crashes();
  std::atexit(finish);
}

runtime& runtime::get() {
  static runtime& only = *[] {
    try {
      return new runtime;
    } catch (const cannot_simulate& failure) {
      fmt::print(stderr, "lanewise: {}\n", failure.what());
      _exit(could_not_judge);
    }
  }();
  return only;
}

cudaError_t runtime::refuse(const char* call, const refusal& refused) {
  pending = {refused.code,
             events.refused(call, cudaGetErrorName(refused.code), refused.why, trace_here())};
  return refused.code;
}

cudaError_t runtime::last_error(bool clear) {
  const cudaError_t code = pending.code;
  if (code != cudaSuccess)
    events.fetched(pending.refusal, clear ? "cudaGetLastError" : "cudaPeekAtLastError",
                   trace_here());
  if (clear) pending = {};
  return code != cudaSuccess ? code : fatal_error;
}

void runtime::synchronize() {
  std::fwrite(gpu.printed.data(), 1, gpu.printed.size(), stdout);
  gpu.printed.clear();
}

void runtime::stop(const std::string& why) {
  synchronize();
  std::fflush(stdout);
  events.findings(gpu);
  events.stopping(why);
  if (!events.open()) fmt::print(stderr, "lanewise: {}\n", why);
  _exit(could_not_judge);
}

void runtime::require_stream(cudaStream_t stream) const {
  const bool built_in =
      stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
  require(built_in || streams.contains(stream), cudaErrorInvalidResourceHandle,
          "the stream was never created, or has been destroyed");
}

storage& runtime::variable(const void* symbol) {
  const auto found = variables.find(symbol);
  require(found != variables.end(), cudaErrorInvalidSymbol,
          "the symbol is not a __device__ or __constant__ variable");
  storage* memory = found->second.home->load().variable(found->second.name);
  require(memory != nullptr, cudaErrorInvalidSymbol, "the device code has no such variable");
  return *memory;
}

}  // namespace lanewise::sim

using namespace lanewise::sim;

// What every function of the real runtime that is not written here leads to.
extern "C" [[noreturn]] void lanewise_unsupported_call(const char* name) {
  runtime::get().stop(fmt::format("the program calls {}, which is not supported", name));
}

extern "C" void lanewise_take_activity(activity* taken) {
  static std::uint64_t findings_told = 0;
  static std::string latest;
  runtime& state = runtime::get();
  const std::scoped_lock lock(state.mutex);
  *taken = {};
  for (const counts& counted : std::exchange(state.gpu.counts_by_site, {}))
    taken->counted += counted;
  if (std::exchange(findings_told, state.gpu.findings.total()) == state.gpu.findings.total())
    return;
  latest = state.gpu.findings.latest()->message;
  taken->finding = latest.c_str();
}
