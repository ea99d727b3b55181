#include "lab/capture/recorder.hpp"

#include "debug/object.hpp"
#include "lab/engine/cuda_check.hpp"
#include "sim/ptx/names.hpp"
#include "sim/runtime/settings.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstring>
#include <set>
#include <thread>

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): the runtime's own
extern "C" char __cudaInitModule(void** handle);

namespace lanewise::lab::capture {
namespace {

std::string setting(const char* name, const char* otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? text : otherwise;
}

// The runtime keeps a last error for each thread, and the program's must stay as it left it.
// Returns what went wrong, if anything did.
std::string on_own_thread(const std::function<void()>& action) {
  int device = 0;
  cudaGetDevice(&device);
  std::string failure;
  std::thread([&] {
    try {
      check(cudaSetDevice(device));
      action();
    } catch (const std::exception& thrown) {
      failure = thrown.what();
    }
  }).join();
  return failure;
}

bool is_being_captured(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  on_own_thread([&] { cudaStreamIsCapturing(stream, &status); });
  return status != cudaStreamCaptureStatusNone;
}

void describe_shape(launch_record& record, const launch_call& call) {
  const cudaLaunchConfig_t& shape = call.shape;
  record.grid = {shape.gridDim.x, shape.gridDim.y, shape.gridDim.z};
  record.block = {shape.blockDim.x, shape.blockDim.y, shape.blockDim.z};
  record.shared_bytes = shape.dynamicSmemBytes;
  record.cooperative = call.cooperative;
  for (const cudaLaunchAttribute& one : std::span(shape.attrs, shape.numAttrs)) {
    if (one.id == cudaLaunchAttributeCooperative) record.cooperative = one.val.cooperative != 0;
    if (one.id == cudaLaunchAttributeClusterDimension)
      record.cluster = {one.val.clusterDim.x, one.val.clusterDim.y, one.val.clusterDim.z};
  }
}

void note_results(launch_record& record) {
  check(cudaDeviceSynchronize());
  for (saved_buffer& one : record.buffers) {
    constexpr std::size_t period = sizeof(std::uint64_t);
    one.left_uniform = true;
    one.left = snapshot_store::name_of(one, [&](std::span<const std::byte> piece) {
      one.left_uniform &= piece.size() <= period ||
                          std::memcmp(piece.data(), &piece[period], piece.size() - period) == 0;
    });
  }
}

}  // namespace

recorder::recorder()
    : store_(setting(folder_setting, ""), std::stoull(setting(limit_setting, "0"))),
      channel_(std::stoi(setting(sim::setting::channel, "-1"))) {}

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
  kernels_.try_emplace(function, home, name,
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

void recorder::show_life() {
  constexpr std::string_view event = "{\"event\": \"alive\"}\n";
  const auto now = std::chrono::steady_clock::now();
  if (now - last_sign_of_life_ < std::chrono::milliseconds(250)) return;
  last_sign_of_life_ = now;
  if (write(channel_, event.data(), event.size()) < 0) channel_ = -1;
}

cudaError_t recorder::launch(const launch_call& call, const std::function<cudaError_t()>& forward) {
  std::unique_lock lock(mutex_);
  show_life();
  const auto handle = functions_by_handle_.find(call.function);
  const auto found =
      kernels_.find(handle != functions_by_handle_.end() ? handle->second : call.function);
  if (found == kernels_.end() || found->second.seen) {
    lock.unlock();
    return forward();
  }
  const bool into_graph = is_being_captured(call.shape.stream);
  const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
  std::filesystem::path& file = found->second.record_file;
  std::error_code absent;
  std::filesystem::remove(file, absent);
  file = store_.folder() / fmt::format("{:020}{}", now, record_extension);
  found->second.seen = !into_graph;
  launch_record record;
  record.kernel = found->second.name;
  describe_shape(record, call);
  record.not_saved_because =
      into_graph ? "it was launched only into a graph"
                 : on_own_thread([&] { save_start(record, found->first, call.arguments); });
  write_message(file, record);
  const cudaError_t status = forward();
  if (status != cudaSuccess)
    record.refusal = fmt::format("{} ({})", cudaGetErrorString(status), cudaGetErrorName(status));
  if (record.not_saved_because.empty()) on_own_thread([&] { note_results(record); });
  record.finished = true;
  write_message(file, record);
  return status;
}

void recorder::save_start(launch_record& record, const void* function, void** arguments) {
  if (const cudaError_t status = cudaDeviceSynchronize(); status != cudaSuccess)
    throw cannot_judge(
        fmt::format("an earlier kernel had crashed the GPU: {}", cudaGetErrorString(status)));
  const debug::address on_host = debug::address_of(function).value_or(debug::address{});
  record.host_file = on_host.file;
  record.host_function = on_host.offset;
  void** home = kernels_.at(function).module;
  record.module = store_.save_module(modules_.at(home).fatbin);

  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, function));
  record.most_shared_bytes = attributes.maxDynamicSharedSizeBytes;
  record.shared_carveout = attributes.preferredShmemCarveout;
  std::size_t offset = 0;
  for (std::size_t i = 0, bytes = 0;
       cudaFuncGetParamInfo(function, i, &offset, &bytes) == cudaSuccess; ++i) {
    const auto* value = static_cast<const std::uint8_t*>(arguments[i]);
    record.parameters.emplace_back(value, value + bytes);
  }
  record.buffers = variables_of(home);
  save_reachable(record);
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
