// What a program on the simulator can ask it, through dlsym.
#pragma once

#include <cstdint>

namespace lanewise::sim {

// Events, never times. A request is one warp's load, store or atomic.
struct counts {
  std::uint64_t warp_instructions = 0;
  std::uint64_t thread_instructions = 0;
  std::uint64_t branches = 0;
  std::uint64_t divergent_branches = 0;
  std::uint64_t global_requests = 0;
  std::uint64_t global_sectors = 0;  // of 32 bytes
  std::uint64_t shared_requests = 0;
  std::uint64_t bank_conflicts = 0;  // passes beyond the fewest that the access width allows

  // Calls `action` with each count's name and its member.
  template <class Action>
  static void for_each(Action action) {
    action("warp_instructions", &counts::warp_instructions);
    action("thread_instructions", &counts::thread_instructions);
    action("branches", &counts::branches);
    action("divergent_branches", &counts::divergent_branches);
    action("global_requests", &counts::global_requests);
    action("global_sectors", &counts::global_sectors);
    action("shared_requests", &counts::shared_requests);
    action("bank_conflicts", &counts::bank_conflicts);
  }

  counts& operator+=(const counts& more) {
    for_each([&](const char*, auto member) { this->*member += more.*member; });
    return *this;
  }
};

// What has happened since the last time it was asked for.
struct activity {
  counts counted;
  const char* finding = nullptr;  // the latest, if there was one; valid until the next time
};

inline constexpr const char* take_activity_symbol = "lanewise_take_activity";
using take_activity_function = void(activity*);

// Reads simulated memory as a debugger would: no checker sees it. Returns false unless one live
// allocation holds it all.
inline constexpr const char* peek_symbol = "lanewise_peek";
using peek_function = bool(void* target, const void* source, std::size_t bytes);

}  // namespace lanewise::sim
