#include "lab/capture/recorder.hpp"

#include "debug/object.hpp"
#include "lab/capture/own_calls.hpp"
#include "lab/engine/cuda_check.hpp"
#include "sim/ptx/names.hpp"
#include "sim/runtime/settings.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstring>
#include <set>

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): the runtime's own
extern "C" char __cudaInitModule(void** handle);

namespace lanewise::lab::capture {
namespace {

std::string setting(const char* name, const char* otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? text : otherwise;
}

// Returns what went wrong, if anything did.
std::string failure_of(const std::function<void()>& action) {
  const own_calls unnoticed;
  try {
    action();
  } catch (const std::exception& thrown) {
    return thrown.what();
  }
  return "";
}

std::string error_text(cudaError_t status) {
  return fmt::format("{} ({})", cudaGetErrorString(status), cudaGetErrorName(status));
}

void describe_shape(launch_record& record, const launch_call& call) {
  const cudaLaunchConfig_t& shape = call.shape;
  record.grid = {shape.gridDim.x, shape.gridDim.y, shape.gridDim.z};
  record.block = {shape.blockDim.x, shape.blockDim.y, shape.blockDim.z};
  record.shared_bytes = shape.dynamicSmemBytes;
  record.cooperative = call.cooperative;
  for (const cudaLaunchAttribute& one : std::span(shape.attrs, shape.numAttrs)) {
    if (one.id == cudaLaunchAttributeCooperative) record.cooperative = one.val.cooperative != 0;
    if (one.id != cudaLaunchAttributeClusterDimension) continue;
    const auto& [x, y, z] = one.val.clusterDim;
    if (x * y * z > 1) record.cluster = {x, y, z};
  }
}

void copy_arguments(launch_record& record, const void* function, const launch_call& call) {
  std::size_t offset = 0;
  std::size_t bytes = 0;
  for (std::size_t i = 0; cudaFuncGetParamInfo(function, i, &offset, &bytes) == cudaSuccess; ++i) {
    const void* value = nullptr;
    if (call.arguments != nullptr) value = call.arguments[i];
    if (call.packed_arguments != nullptr) value = call.packed_arguments + offset;
    if (value == nullptr) throw cannot_judge("it was launched without its arguments");
    std::memcpy(record.parameters.emplace_back(bytes).data(), value, bytes);
  }
}

}  // namespace

recorder::recorder()
    : store_(setting(folder_setting, ""), std::stoull(setting(limit_setting, "0"))),
      events_(std::getenv(sim::setting::channel)) {}

recorder& recorder::get() {
  static recorder& only = *new recorder;
  return only;
}

void recorder::add_module(void** handle, const std::byte* fatbin) {
  const std::scoped_lock lock(mutex_);
  modules_[handle] = {fatbin};
}

void recorder::add_kernel(void** home, const void* function, const char* name) {
  const std::scoped_lock lock(mutex_);
  kernels_.try_emplace(function, function, home, name,
                       sim::ptx::is_library_kernel(sim::ptx::readable_name(name)));
}

void recorder::add_handle(const void* handle, const void* function) {
  const std::scoped_lock lock(mutex_);
  functions_by_handle_[handle] = function;
}

void recorder::add_variable(void** home, void* twin, const char* name, std::size_t bytes,
                            bool managed) {
  const std::scoped_lock lock(mutex_);
  const std::uint64_t offset = debug::address_of(twin).value_or(debug::address{}).offset;
  modules_[home].variables.push_back({twin, {++serials_, 0, bytes, managed, name, offset}});
}

void recorder::add_allocation(const void* address, std::size_t bytes, bool host_visible) {
  const std::scoped_lock lock(mutex_);
  show_life();
  const auto number = reinterpret_cast<std::uint64_t>(address);
  allocations_[number] = {++serials_, number, bytes, host_visible};
}

void recorder::remove_allocation(const void* address) {
  const std::scoped_lock lock(mutex_);
  allocations_.erase(reinterpret_cast<std::uint64_t>(address));
}

void recorder::remove_allocations() {
  const std::scoped_lock lock(mutex_);
  allocations_.clear();
}

void recorder::add_capture() {
  const std::scoped_lock lock(mutex_);
  ++captures_;
}

void recorder::remove_capture() {
  const std::scoped_lock lock(mutex_);
  --captures_;
}

cudaError_t recorder::wait_for_device(cudaStream_t stream) {
  const std::scoped_lock lock(mutex_);
  const own_calls unnoticed;
  return captures_ == 0 ? cudaDeviceSynchronize() : cudaStreamSynchronize(stream);
}

void recorder::show_life() {
  const std::scoped_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (now - last_sign_of_life_ < std::chrono::milliseconds(250)) return;
  last_sign_of_life_ = now;
  events_.send(sim::event::progress());
}

void recorder::report_gap(const std::string& why) {
  const std::scoped_lock lock(mutex_);
  write_or_stop(store_.folder() / gap_file, why);
}

// To go on would make it seem that a kernel was never launched.
void recorder::write_or_stop(const std::filesystem::path& file,
                             const nlohmann::json& message) const {
  try {
    write_message(file, message);
  } catch (const std::system_error& failure) {
    events_.send(sim::event::stopping{failure.what()});
    _exit(EXIT_FAILURE);
  }
}

recorder::kernel* recorder::awaited(const void* function) {
  const auto handle = functions_by_handle_.find(function);
  const auto found =
      kernels_.find(handle != functions_by_handle_.end() ? handle->second : function);
  return found == kernels_.end() || found->second.seen ? nullptr : &found->second;
}

bool recorder::awaits(const void* function) {
  const std::scoped_lock lock(mutex_);
  return awaited(function) != nullptr;
}

// Replaces any earlier record. The clock orders the launches of all of the program's processes.
void recorder::start_record_file(kernel& launched) {
  std::error_code absent;
  std::filesystem::remove(launched.record_file, absent);
  const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
  launched.record_file = store_.folder() / fmt::format("{:020}{}", now, record_extension);
}

void recorder::refused_by_graph(const void* function, cudaError_t status) {
  const std::scoped_lock lock(mutex_);
  kernel* refused = awaited(function);
  if (refused == nullptr) return;
  launch_record record;
  record.kernel = refused->name;
  record.not_saved_because = "it was refused as a node of a graph: " + error_text(status);
  start_record_file(*refused);
  write_or_stop(refused->record_file, record);
}

cudaError_t recorder::launch(const launch_call& call, const std::function<cudaError_t()>& forward) {
  std::unique_lock lock(mutex_);
  show_life();
  kernel* launched = awaited(call.function);
  if (launched == nullptr) {
    lock.unlock();
    return forward();
  }
  if (is_being_captured(call.shape.stream)) {
    const cudaError_t status = forward();
    if (status != cudaSuccess) refused_by_graph(call.function, status);
    return status;
  }
  launched->seen = true;
  start_record_file(*launched);
  launch_record record;
  record.kernel = launched->name;
  describe_shape(record, call);
  record.not_saved_because = failure_of([&] { save_start(record, *launched, call); });
  write_or_stop(launched->record_file, record);

  const cudaError_t status = forward();
  if (status != cudaSuccess) record.refusal = error_text(status);
  // If the kernel has crashed, it leaves no results, and its replay will show why.
  if (record.not_saved_because.empty())
    failure_of([&] { note_results(record, call.shape.stream); });
  record.finished = true;
  write_or_stop(launched->record_file, record);
  return status;
}

void recorder::save_start(launch_record& record, const kernel& launched, const launch_call& call) {
  if (const cudaError_t status = wait_for_device(call.shape.stream); status != cudaSuccess)
    throw cannot_judge(
        fmt::format("an earlier kernel had crashed the GPU: {}", cudaGetErrorString(status)));
  const debug::address on_host = debug::address_of(launched.function).value_or(debug::address{});
  record.host_file = on_host.file;
  record.host_function = on_host.offset;
  record.module = store_.save_module(modules_.at(launched.module).fatbin);

  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, launched.function));
  record.most_shared_bytes = attributes.maxDynamicSharedSizeBytes;
  record.shared_carveout = attributes.preferredShmemCarveout;
  copy_arguments(record, launched.function, call);
  record.buffers = variables_of(launched.module);
  save_reachable(record);
}

void recorder::note_results(launch_record& record, cudaStream_t stream) {
  check(wait_for_device(stream));
  for (saved_buffer& one : record.buffers) {
    one.left = snapshot_store::name_of(one, [this](std::span<const std::byte>) { show_life(); });
  }
}

std::vector<saved_buffer> recorder::variables_of(void** handle) {
  std::vector<saved_buffer> found;
  for (const auto& [twin, described] : modules_.at(handle).variables) {
    void* address = nullptr;
    if (described.host_visible) {
      __cudaInitModule(handle);
      address = *static_cast<void**>(twin);
    } else if (cudaGetSymbolAddress(&address, twin) != cudaSuccess) {
      continue;  // the optimiser removed it
    }
    found.emplace_back(described).address = reinterpret_cast<std::uint64_t>(address);
  }
  return found;
}

// Any aligned word that falls in an allocation counts as a pointer here. Types narrow that later.
void recorder::save_reachable(launch_record& record) {
  std::set<std::uint64_t> reached;
  const auto follow_pointers = [&](std::span<const std::byte> bytes) {
    if (allocations_.empty()) return;
    const std::uint64_t lowest = allocations_.begin()->first;
    const std::uint64_t range =
        allocations_.rbegin()->first + allocations_.rbegin()->second.bytes - lowest;
    std::uint64_t word = 0;
    for (std::size_t at = 0; at + sizeof(word) <= bytes.size(); at += sizeof(word)) {
      std::memcpy(&word, &bytes[at], sizeof(word));
      if (word - lowest > range) continue;
      const saved_buffer& nearest = std::prev(allocations_.upper_bound(word))->second;
      if (word - nearest.address <= nearest.bytes && reached.insert(nearest.address).second)
        record.buffers.push_back(nearest);
    }
  };
  for (const auto& value : record.parameters) follow_pointers(std::as_bytes(std::span(value)));
  // NOLINTNEXTLINE(modernize-loop-convert): following pointers adds to the buffers
  for (std::size_t i = 0; i < record.buffers.size(); ++i) {
    saved_buffer one = record.buffers[i];
    store_.require_room(one.bytes);
    one.met = snapshot_store::name_of(one, follow_pointers);
    store_.save(one);
    record.buffers[i] = one;
    show_life();
  }
}

}  // namespace lanewise::lab::capture
