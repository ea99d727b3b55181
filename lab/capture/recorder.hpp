// Follows a program's allocations, and saves each kernel's first launch with the memory that it
// met.
#pragma once

#include "lab/capture/snapshot_store.hpp"
#include "sim/events/channel.hpp"

#include <cuda_runtime_api.h>

#include <chrono>
#include <map>
#include <mutex>

namespace lanewise::lab::capture {

struct launch_call {
  const void* function;  // or the handle that stands for it
  cudaLaunchConfig_t shape;
  void** arguments;
  bool cooperative = false;
  const std::byte* packed_arguments = nullptr;  // in place of `arguments`, in the device's layout
};

class recorder {
 public:
  // Never destroyed: programs make calls from their static destructors.
  static recorder& get();

  void add_module(void** handle, const std::byte* fatbin);
  void add_kernel(void** module, const void* function, const char* name);
  void add_handle(const void* handle, const void* function);
  // A managed variable's twin on the host is a pointer to it.
  void add_variable(void** module, void* twin, const char* name, std::size_t bytes, bool managed);

  void add_allocation(const void* address, std::size_t bytes, bool host_visible);
  void remove_allocation(const void* address);
  void remove_allocations();

  // Counts the streams' captures that are under way.
  void add_capture();
  void remove_capture();
  // During a capture that is forbidden, so it then waits only for this stream.
  cudaError_t wait_for_device(cudaStream_t stream);

  // Whether it is a kernel of the program's own that has yet to run.
  bool awaits(const void* function);
  // `forward` makes the real call, whose result this returns. A first launch has finished on
  // return, unless it only went into a graph.
  cudaError_t launch(const launch_call& call, const std::function<cudaError_t()>& forward);
  // The kernel is reported as one that cannot be replayed, unless it does run later.
  void refused_by_graph(const void* function, cudaError_t status);

  void report_gap(const std::string& why);
  // Tells the command that the program is not stuck.
  void show_life();

 private:
  struct variable {
    void* twin;
    saved_buffer described;
  };

  struct module {
    const std::byte* fatbin;
    std::vector<variable> variables = {};
  };

  struct kernel {
    const void* function;
    void** module;
    std::string name;
    bool seen = false;
    std::filesystem::path record_file = {};
  };

  recorder();
  kernel* awaited(const void* function);
  void start_record_file(kernel& launched);
  void write_or_stop(const std::filesystem::path& file, const nlohmann::json& message) const;
  void save_start(launch_record& record, const kernel& launched, const launch_call& call);
  void note_results(launch_record& record, cudaStream_t stream);
  std::vector<saved_buffer> variables_of(void** handle);
  void save_reachable(launch_record& record);

  std::recursive_mutex mutex_;
  snapshot_store store_;
  sim::event_sender events_;
  std::chrono::steady_clock::time_point last_sign_of_life_;
  std::uint64_t serials_ = 0;
  int captures_ = 0;
  std::map<void**, module> modules_;
  std::map<const void*, kernel> kernels_;
  std::map<const void*, const void*> functions_by_handle_;
  std::map<std::uint64_t, saved_buffer> allocations_;  // by address
};

}  // namespace lanewise::lab::capture
