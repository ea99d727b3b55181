#include "lab/program/interruption.hpp"

#include <csignal>

namespace lanewise::lab {
namespace {

volatile std::sig_atomic_t asked_to_end = 0;

void record_signal(int /*signal*/) { asked_to_end = 1; }

// Unlike SIG_IGN, a handler is not inherited by the programs that we start.
void let_the_write_fail(int /*signal*/) {}

}  // namespace

interruption_guard::interruption_guard() {
  for (const int signal : {SIGINT, SIGTERM, SIGQUIT, SIGHUP})
    earlier_handlers_[signal] = std::signal(signal, record_signal);
  for (const int signal : {SIGPIPE, SIGXFSZ})
    earlier_handlers_[signal] = std::signal(signal, let_the_write_fail);
  // nohup and the like ignore these on purpose.
  for (const int signal : {SIGHUP, SIGPIPE, SIGXFSZ}) {
    if (earlier_handlers_[signal] == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

interruption_guard::~interruption_guard() {
  for (const auto& [signal, handler] : earlier_handlers_) std::signal(signal, handler);
}

bool was_interrupted() { return asked_to_end != 0; }

}  // namespace lanewise::lab
