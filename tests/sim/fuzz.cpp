// For libFuzzer: `./dev fuzz`. Whatever the input, the simulator runs it or refuses it.
#include "sim/exec/launch_record.hpp"
#include "sim/failure.hpp"
#include "sim/ptx/fatbin.hpp"

namespace lanewise::sim {
namespace {

constexpr limits small{.memory_bytes = 1 << 20, .ptx_bytes = 1 << 20, .steps = 2000};

// Every parameter points to one buffer.
void run_every_kernel(std::string text) {
  device gpu(small, true);
  module loaded(gpu, std::move(text));
  const storage* buffer = gpu.memory.allocate(memory_kind::device, {"a buffer", 4096});
  for (const auto& [name, function] : loaded.source().functions) {
    if (!function.is_kernel || buffer == nullptr) continue;
    kernel& code = loaded.link(name);
    const std::vector pointers(code.parameter_bytes / 8 + 1, buffer->address);
    const auto parameters = std::as_bytes(std::span(pointers)).first(code.parameter_bytes);
    const auto label = std::make_shared<accessor_label>(
        accessor_label::kind::kernel, gpu.epochs.begin({}), code.name, host_trace());
    const kernel_call call{
        &code, {{2, 1, 1}, {33, 1, 1}, 64}, {parameters.begin(), parameters.end()}};
    label->launch = std::make_shared<launch_record>(1, call, host_trace());
    grid(gpu, call, label, {}).run(true);
  }
}

}  // namespace
}  // namespace lanewise::sim

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace lanewise::sim;
  const std::string_view input(data, size);
  try {
    run_every_kernel(
        input.starts_with("\x50\xed")
            ? ptx::ptx_in(std::as_bytes(std::span(input)), small.architecture, small.ptx_bytes)
            : std::string(input));
  } catch (const cannot_simulate&) {
    return 0;
  }
  return 0;
}
