// A program and all of its descendants, none of which can outlive us.
//
// A process that is killed cannot clean up, so a keeper stands between us and the program:
//
//   lanewise -- keeper -- program -- its children
//
// The keeper adopts the program's orphans. It kills them all when we ask, or when we die.
#pragma once

#include "lab/program/process.hpp"

#include <sys/types.h>

#include <memory>
#include <optional>

namespace lanewise::lab {

class process_tree {
 public:
  // A tool writes its output and errors to the descriptor `output`, and what it leaves running is
  // killed. With no descriptor, the program has our streams, and its descendants are waited for.
  process_tree(const command& what, std::optional<int> output);
  ~process_tree() { kill_all(); }
  process_tree(const process_tree&) = delete;
  process_tree& operator=(const process_tree&) = delete;

  [[nodiscard]] bool is_running();
  // Returns once they are all gone.
  void kill_all();
  // For a tree that has ended. Throws cannot_judge if the program could not be started.
  [[nodiscard]] ending how_it_ended() const;

  struct outcome;

 private:
  std::string name_;
  std::shared_ptr<outcome> outcome_;
  pid_t keeper_ = 0;  // 0 once it is gone
};

}  // namespace lanewise::lab
