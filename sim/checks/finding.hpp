// What the checkers report, and where in the source.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace lanewise::sim {

// A line of device code. Site 0 is unknown.
using site_id = std::uint16_t;

struct site {
  std::string file;
  std::uint64_t line = 0;
  bool in_library = true;  // CUDA's own headers, or the system's
};

class site_table {
 public:
  site_id intern(const std::string& file, std::uint64_t line);
  [[nodiscard]] const site& operator[](site_id id) const { return sites_[id]; }
  [[nodiscard]] std::size_t size() const { return sites_.size(); }

 private:
  std::deque<site> sites_{site{}};
  std::map<std::pair<std::string, std::uint64_t>, site_id> ids_;
};

// Return addresses on the host, innermost first.
using host_trace = std::vector<void*>;

// What is said of an allocation, a variable or a shared array. It outlives the memory.
struct buffer_label {
  std::string name;
  std::uint64_t bytes = 0;
  host_trace allocated_at = {};
  host_trace freed_at = {};
};

struct place {
  std::string role;
  site_id device_site = 0;
  host_trace on_host = {};  // in place of the site
};

enum class finding_kind : std::uint8_t {
  out_of_bounds,
  misaligned,
  use_after_free,
  assertion,
  hang,
  uninitialized,
  race,
  barrier,
  warp_mask,
};

using coordinates = std::array<std::uint32_t, 3>;

struct thread_name {
  coordinates block;
  coordinates thread;
};

std::string to_string(const thread_name& name);

struct finding {
  std::string message;
  std::vector<place> places;
  std::shared_ptr<const buffer_label> buffer = nullptr;
  std::string kernel = {};
  std::optional<thread_name> by = std::nullopt;
  finding_kind kind = {};
  std::uint64_t count = 0;
  unsigned if_vector_bytes = 0;  // it stands only if optimised code moves this many bytes at once
};

// Repeats of a fault fold into its first report.
class finding_log {
 public:
  struct key {
    finding_kind kind;
    const void* scope;  // the kernel
    site_id first;
    site_id second;

    auto operator<=>(const key&) const = default;
  };

  // `describe` is called only for a new one, which is then returned for the caller to complete.
  template <class Describe>
  finding* add(const key& identity, Describe describe) {
    const auto [entry, is_new] = index_.try_emplace(identity, findings_.size());
    if (is_new) findings_.push_back(describe());
    finding& found = findings_[entry->second];
    found.kind = identity.kind;
    ++found.count;
    ++total_;
    latest_ = &found;
    return is_new ? &found : nullptr;
  }

  [[nodiscard]] const std::deque<finding>& all() const { return findings_; }
  [[nodiscard]] std::uint64_t total() const { return total_; }
  [[nodiscard]] const finding* latest() const { return latest_; }

 private:
  std::deque<finding> findings_;
  std::map<key, std::size_t> index_;
  std::uint64_t total_ = 0;
  const finding* latest_ = nullptr;
};

}  // namespace lanewise::sim
