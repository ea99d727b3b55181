// The memory that the host's code can touch: managed, pinned, and the pageable pages that a copy or
// a host function has touched. It knows which of those pages need watching.
#pragma once

#include "sim/checks/range_access.hpp"
#include "sim/host/hooks.hpp"

namespace lanewise::sim {

class host_memory {
 public:
  // `hooks` is null if the host's accesses cannot be seen.
  host_memory(device& gpu, host_hooks* hooks) : gpu_(gpu), hooks_(hooks) {}

  [[nodiscard]] host_hooks* hooks() const { return hooks_; }

  enum class new_pages : std::uint8_t { skip, track };

  // Calls `action` with a buffer, an address and a size, for each page's part of a range.
  template <class Action>
  void for_each_part(std::uint64_t address, std::uint64_t bytes, new_pages untracked,
                     Action action) {
    for_each_page(address, bytes, [&](std::uint64_t first, std::uint64_t count) {
      if (storage* buffer = storage_at(first, untracked))
        action(*buffer, first, std::min(count, buffer->end() - first));
    });
  }

  void watch(std::uint64_t address, std::uint64_t bytes) const;
  void watch_all_buffers() const;
  // Call it only when nothing is running or waiting to.
  void unwatch_if_quiet(storage& buffer, std::uint64_t address) const;

  void set_defined(std::uint64_t address, std::uint64_t bytes);
  // The range holds nothing any more.
  void forget(std::uint64_t address, std::uint64_t bytes);
  // For after a copy has brought these bytes to `target`, and marked them as defined.
  void receive_download(const storage& source, std::uint64_t from, std::uint64_t bytes,
                        std::uint64_t target, const host_trace& copied_at);
  // Makes the bytes at `target` as undefined as the source's.
  void inherit(const storage& source, std::uint64_t from, std::uint64_t bytes, std::uint64_t target,
               const provenance& writer);
  // Reports the first of these bytes that is undefined, as read by the calling thread.
  void check_read(storage& buffer, std::uint64_t address, std::uint64_t bytes);
  void note_unread_downloads();

 private:
  storage* storage_at(std::uint64_t address, new_pages untracked);

  device& gpu_;
  host_hooks* hooks_;
  std::unordered_map<std::uint64_t, storage> pageable_;  // by page
  std::map<host_trace, bool> downloads_;  // of undefined bytes: whether any were read
};

}  // namespace lanewise::sim
