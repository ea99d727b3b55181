#include "sim/memory/storage.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>

namespace lanewise::sim {
namespace {

// calloc, because large blocks of it cost nothing until they are touched.
template <class T>
std::unique_ptr<T[], void (*)(void*)> zeroed_array(std::uint64_t count) {
  auto* block = static_cast<T*>(std::calloc(count + 1, sizeof(T)));
  if (block == nullptr) throw std::bad_alloc();
  return {block, std::free};
}

}  // namespace

storage::storage(memory_kind of_kind, std::uint64_t at, std::shared_ptr<buffer_label> named,
                 std::byte* host_memory)
    : kind(of_kind),
      address(at),
      size(named->bytes),
      label(std::move(named)),
      own_data_(zeroed_array<std::byte>(host_memory != nullptr ? 0 : size)),
      data_(host_memory != nullptr ? host_memory : own_data_.get()),
      defined_(zeroed_array<std::uint8_t>(size / 8)),
      pages_(size / page_bytes + 1) {}

undefined_bits storage::describe_missing(std::uint64_t offset, lane_mask missing) const {
  undefined_bits result;
  for (const unsigned byte : lanes_in(missing)) result.mask |= std::uint64_t{0xff} << 8 * byte;
  if (const auto& origins = pages_[offset / page_bytes].origins) {
    result.origin = (*origins)[(offset + first_lane(missing)) % page_bytes / 4];
  }
  return result;
}

void storage::mark_undefined(std::uint64_t offset, unsigned bytes, undefined_bits undefined) {
  auto& origins = page_at(offset).origins;
  for (std::uint64_t byte = offset; byte < offset + bytes; ++byte, undefined.mask >>= 8) {
    if ((undefined.mask & 0xff) == 0) continue;
    defined_[byte / 8] &= static_cast<std::uint8_t>(~(1U << byte % 8));
    if (!origins && undefined.origin != never_read) origins = std::make_unique<word_origins>();
    if (origins) (*origins)[byte % page_bytes / 4] = undefined.origin;
  }
}

void storage::set_defined(std::uint64_t offset, std::uint64_t bytes) {
  const std::uint64_t end = offset + bytes;
  for (; offset < end && offset % 8 != 0; ++offset) set_undefined(offset, 1, {});
  const std::uint64_t whole = (end - offset) / 8;
  std::memset(&defined_[offset / 8], 0xff, whole);
  for (offset += 8 * whole; offset < end; ++offset) set_undefined(offset, 1, {});
}

std::uint64_t storage::find(bool defined, std::uint64_t offset, std::uint64_t end) const {
  for (const unsigned flip = defined ? 0 : 0xff; offset < end; offset += 8 - offset % 8) {
    const unsigned wanted = (defined_[offset / 8] ^ flip) >> offset % 8;
    if (wanted != 0) return std::min(offset + first_lane(wanted), end);
  }
  return end;
}

void storage::copy_from(const storage& source, std::uint64_t from, std::uint64_t to,
                        std::uint64_t bytes) {
  std::memmove(data_ + to, source.data_ + from, bytes);
  const std::uint64_t end = from + bytes;
  if (&source != this && source.widest_store != 0 && source.find(false, from, end) < end) {
    widest_store = std::max(widest_store, source.widest_store);
    writer_site = source.writer_site;
    writer_kernel = source.writer_kernel;
    for (const auto& [type, start] : source.item_types)
      item_types.emplace(type, (start + to + type->bytes - from % type->bytes) % type->bytes);
  }
  for (std::uint64_t next = from; next < end;) {
    const std::uint64_t gap = source.find(false, next, end);
    set_defined(to + (next - from), gap - next);
    next = source.find(true, gap, end);
    for (std::uint64_t byte = gap; byte < next; ++byte) {
      mark_undefined(to + (byte - from), 1, source.undefined_at(byte, 1));
    }
  }
}

storage::snapshot storage::save(std::uint64_t offset) {
  const std::uint64_t first = offset - offset % page_bytes;
  const std::uint64_t bytes = std::min<std::uint64_t>(page_bytes, size - first);
  const auto& origins = page_at(first).origins;
  return {this,
          first / page_bytes,
          {data_ + first, data_ + first + bytes},
          {&defined_[first / 8], &defined_[first / 8] + (bytes + 7) / 8},
          origins ? std::make_unique<word_origins>(*origins) : nullptr};
}

void storage::snapshot::restore() {
  std::ranges::copy(data, owner->data_ + index * page_bytes);
  std::ranges::copy(defined, &owner->defined_[index * page_bytes / 8]);
  owner->pages_[index].origins = std::move(origins);
}

void storage::reset() {
  std::memset(data_, 0, size);
  std::memset(defined_.get(), 0, size / 8 + 1);
  for (page& one : pages_) {
    one.origins = nullptr;
    if (one.history) one.history->clear();
  }
}

void storage::release() {
  freed = true;
  own_data_ = nullptr;
  defined_ = nullptr;
  data_ = nullptr;
  pages_ = std::vector<page>();
}

}  // namespace lanewise::sim
