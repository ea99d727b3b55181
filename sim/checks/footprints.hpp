// Races between commands, and between commands and the host. Each page keeps the footprints of
// those that have touched it: which bytes, and how. One is dropped only when a later one stands for
// it, so no race is missed.
#pragma once

#include "sim/checks/access_history.hpp"

#include <span>

namespace lanewise::sim {

// The stream that a command went into, and the host thread that put it there.
struct issuer {
  enum class stream_kind : std::uint8_t { non_blocking, blocking, legacy };

  const void* thread = nullptr;
  std::uint64_t stream = 0;
  stream_kind kind = {};
};

// For a race that is likely to surprise, by which of its two accesses this is.
struct race_advice {
  const char* if_earlier = nullptr;
  const char* if_later = nullptr;
};

// A command, or a host thread at one point of its code.
struct accessor_label {
  enum class kind : std::uint8_t { kernel, transfer, host_function, host_thread };

  kind is;
  command_epoch when;
  std::string name;  // as in "a copy"
  host_trace at;     // where it was issued, or where the host's code is
  race_advice advice = {};
  issuer issued = {};
  std::string_view kernel = {};
  std::shared_ptr<const launch_record> launch = nullptr;
};

struct footprint {
  std::shared_ptr<const accessor_label> by;
  access_type type;
  site_id site = 0;
  byte_mask bytes = {};
  // Of a launch that has released something, so that part of it may be ordered and part not.
  std::shared_ptr<const access_history> by_thread = nullptr;
};

using page_footprints = std::vector<footprint>;

// Whether these two accesses race, if they overlap and nothing orders them.
bool conflict(const accessor_label& a, const access_type& a_type, const accessor_label& b,
              const access_type& b_type);

// Calls `action` with each footprint that the access conflicts with, and the first byte they share.
// `precedes` is asked whether a command_epoch, or an agent_epoch, happens before the access.
template <class Precedes, class Action>
void for_each_rival(const page_footprints& page, const accessor_label& by, const access_type& type,
                    std::size_t first, std::size_t count, Precedes precedes, Action action) {
  const std::size_t end = first + count;
  for (const footprint& one : page) {
    if (one.by->when == by.when || !conflict(*one.by, one.type, by, type)) continue;
    std::size_t byte = one.bytes.find(first, count);
    if (byte == end || precedes(one.by->when)) continue;
    const auto threads_precede = [&](const access_history& history) {
      const auto kind = static_cast<std::size_t>(one.type.kind);
      return std::ranges::all_of(std::array{&history.latest[kind], &history.earlier[kind]},
                                 [&](const std::vector<access_record>* plane) {
                                   const access_record record =
                                       plane->empty() ? 0 : (*plane)[byte >> history.cell_shift];
                                   return record == 0 || precedes(history.format.epoch_in(record));
                                 });
    };
    while (byte < end && one.by_thread && threads_precede(*one.by_thread))
      byte = one.bytes.find(byte + 1, end - byte - 1);
    if (byte < end) action(one, byte);
  }
}

// `known` is what happens before the new footprint, and `settled` what happens before all to come.
void add_footprint(page_footprints& page, const footprint& made, const vector_clock& known,
                   const vector_clock& settled);

// A launch's accesses to a page: one footprint for each line and type of access.
page_footprints footprints_of(const access_history& history,
                              const std::shared_ptr<const accessor_label>& launch);

// One side of a race between commands.
struct race_side {
  const accessor_label& by;
  access_type type;
  site_id site;
};

// `memory` is null for the host's pageable memory.
finding describe_race(const race_side& later, const race_side& earlier,
                      const std::shared_ptr<const buffer_label>& memory, std::uint64_t offset);
// Equal for repeats of an access.
std::uint64_t identity_of(const race_side& side);

}  // namespace lanewise::sim
