#include "lab/program/interruption.hpp"

#include <atomic>
#include <csignal>
#include <map>
#include <mutex>

namespace lanewise::lab {
namespace {

std::atomic<bool> asked_to_end = false;

std::mutex guards_mutex;
unsigned living_guards = 0;
std::map<int, void (*)(int)> earlier_handlers;

void record_signal(int /*signal*/) { asked_to_end = true; }

// Unlike SIG_IGN, a handler is not inherited by the programs that we start.
void let_the_write_fail(int /*signal*/) {}

}  // namespace

interruption_guard::interruption_guard() {
  const std::scoped_lock lock(guards_mutex);
  if (living_guards++ > 0) return;
  for (const int signal : {SIGINT, SIGTERM, SIGQUIT, SIGHUP})
    earlier_handlers[signal] = std::signal(signal, record_signal);
  for (const int signal : {SIGPIPE, SIGXFSZ})
    earlier_handlers[signal] = std::signal(signal, let_the_write_fail);
  // nohup and the like ignore these on purpose.
  for (const int signal : {SIGHUP, SIGPIPE, SIGXFSZ}) {
    if (earlier_handlers[signal] == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

interruption_guard::~interruption_guard() {
  const std::scoped_lock lock(guards_mutex);
  if (--living_guards > 0) return;
  for (const auto& [signal, handler] : earlier_handlers) std::signal(signal, handler);
}

bool was_interrupted() { return asked_to_end; }

}  // namespace lanewise::lab
