// What the simulator tells the lanewise command, from inside the user's program.
#pragma once

#include "debug/object.hpp"
#include "sim/counts.hpp"
#include "sim/events/kinds.hpp"

#include <map>
#include <optional>
#include <variant>

namespace lanewise::sim::event {

// The calls on the host's stack, innermost first.
using host_stack = std::vector<debug::address>;

// A line of device code, or else a point on the host.
struct place {
  std::string role;
  std::string file;
  std::uint64_t line = 0;
  host_stack on_host;
};

struct buffer {
  std::string name;
  std::uint64_t bytes = 0;
  host_stack allocated;
  host_stack freed;
};

// Sent again, with the same `id`, when its count or its description changes.
struct finding {
  std::size_t id = 0;
  finding_kind kind{};
  std::string message;
  std::string kernel;
  std::optional<thread_name> by;
  std::vector<place> places;
  std::optional<event::buffer> buffer;
  std::uint64_t count = 0;
  unsigned if_vector_bytes = 0;  // it stands only if optimised code moves this many bytes at once
};

struct note {
  std::string message;
  place at;
};

struct blind_spot_met {
  blind_spot which{};
  place at;
};

// A call that the runtime failed. Sent again, with the same `id`, as it repeats.
struct refusal {
  std::size_t id = 0;
  std::string call;
  bool has_result = true;  // a <<<>>> launch has none that the program could test
  std::string error;
  std::string why;
  host_stack at;
  std::uint64_t count = 0;
};

// The program has asked for its last error, which was this refusal.
struct error_fetched {
  std::size_t refusal = 0;
  std::string call;
  host_stack at;
};

struct kernel_registered {
  std::string name;
};

struct kernel_first_launched {
  std::string name;
  bool optimised = false;
  bool has_lines = false;
};

struct line_counts {
  std::string file;
  std::uint64_t line = 0;
  counts counted;
};

struct progress {
  std::string activity;  // empty if it is only a sign of life
};

// The simulator waits for `resources` in answer.
struct resources_wanted {
  unsigned architecture = 0;
};

struct crashed {
  host_stack at;
  bool on_device_memory = false;
};

// The simulator is ending the process. There is no reason if it is because a kernel hangs.
struct stopping {
  std::optional<std::string> why;
};

using any =
    std::variant<finding, note, blind_spot_met, refusal, error_fetched, kernel_registered,
                 kernel_first_launched, line_counts, progress, resources_wanted, crashed, stopping>;

// What ptxas gives a function when it is optimised.
struct function_resources {
  std::uint64_t registers = 0;  // only for a kernel
  std::uint64_t stack_bytes = 0;
};

using resources = std::map<std::string, function_resources>;  // by demangled name

}  // namespace lanewise::sim::event
