// Carries events from every process of a checked program to the command.
//
// It is a log in shared memory. Unlike a pipe, that needs no descriptor once it is mapped, so the
// program cannot close it or mistake it for a file of its own, and a crash loses nothing.
#pragma once

#include "sim/events/events.hpp"

#include <functional>

namespace lanewise::sim {

struct shared_log;

class event_receiver {
 public:
  event_receiver();
  ~event_receiver();
  event_receiver(const event_receiver&) = delete;
  event_receiver& operator=(const event_receiver&) = delete;

  // For the senders. It is good while this object lives.
  [[nodiscard]] std::string path() const;

  using listener = std::function<void(int process, const event::any&)>;
  // Returns whether anything came. Once `senders_are_gone`, it skips what one left half written.
  bool receive(const listener& on_event, bool senders_are_gone);
  [[nodiscard]] bool overflowed() const;
  void answer(const event::resources& found);

 private:
  int descriptor_;
  shared_log* log_;
  std::uint64_t read_words_ = 0;
};

class event_sender {
 public:
  // With a null path it sends nothing.
  explicit event_sender(const char* path);

  [[nodiscard]] bool open() const { return log_ != nullptr; }
  void send(const event::any& one) const;
  [[nodiscard]] event::resources ask(const event::resources_wanted& question) const;

 private:
  shared_log* log_ = nullptr;
};

}  // namespace lanewise::sim
