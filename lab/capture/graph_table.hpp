// The program's executable graphs. One that holds a kernel's first launch is launched in pieces, so
// that the recorder gets that kernel alone, like any other launch.
#pragma once

#include "lab/capture/graph_copy.hpp"

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace lanewise::lab::capture {

class graph_table {
 public:
  // Never destroyed: programs make calls from their static destructors.
  static graph_table& get();

  void add(cudaGraphExec_t executable, cudaGraph_t graph);
  // Repeats on our copy a change that the runtime has accepted.
  void update(cudaGraphExec_t executable, const std::function<void(graph_copy&)>& change);
  void remove(cudaGraphExec_t executable);
  void clear();

  // Nothing if the caller should launch it whole.
  std::optional<cudaError_t> launch_in_pieces(cudaGraphExec_t executable, cudaStream_t stream);

  // The ordinary memory that stands in for the allocations of graphs.
  void add_memory(const void* address);
  bool owns_memory(const void* address);

 private:
  struct entry {
    std::optional<graph_copy> copy = {};
    std::string no_copy_because = "the runtime's API did not instantiate it";
    bool is_recorded = false;  // as it now stands
  };

  // None if it has no kernel to record, or cannot be cut.
  static std::vector<graph_piece> pieces_of(entry& graph);

  std::recursive_mutex mutex_;  // taken before the recorder's
  std::map<cudaGraphExec_t, entry> graphs_;
  std::set<const void*> memory_;
};

}  // namespace lanewise::lab::capture
