// The order of a program's launches, repeats included, from which sequences of kernels are read.
#pragma once

#include "lab/capture/record.hpp"

#include <deque>

namespace lanewise::lab::capture {

// A timing loop may repeat a launch a million times, so only the repeats near a recorded launch are
// kept. A break in the order stands for the others. Throws std::system_error.
class order_log {
 public:
  explicit order_log(std::filesystem::path file) : file_(std::move(file)) {}

  void add(const order_entry& launch) {
    if (launch.is == order_entry::kind::recorded) {
      for (; !held_back_.empty(); held_back_.pop_front()) append(held_back_.front());
      repeats_ = 0;
    } else if (++repeats_ > most_repeats_kept) {
      if (held_back_.empty()) append({});
      if (held_back_.size() == most_repeats_kept) held_back_.pop_front();
      held_back_.push_back(launch);
      return;
    }
    append(launch);
  }

 private:
  static constexpr std::size_t most_repeats_kept = 256;

  // The file is not held open, since a program may close descriptors that are not its own.
  void append(const order_entry& launch) const {
    std::ofstream stream(file_, std::ios::app);
    if (!(stream << launch.record << ' ' << static_cast<int>(launch.is) << '\n').flush())
      throw std::system_error(errno, std::generic_category(), "cannot write " + file_.string());
  }

  std::filesystem::path file_;
  std::size_t repeats_ = 0;  // since the last recorded launch
  std::deque<order_entry> held_back_;
};

}  // namespace lanewise::lab::capture
