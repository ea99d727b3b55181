#include "cpu/index_reader.hpp"

#include <lanewise/detail/prefetch.hpp>
#include "core/widths.hpp"
#include "cpu/tiles.hpp"

#include <array>
#include <atomic>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/index_reader.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lanewise::detail::on_cpu::HWY_NAMESPACE {
namespace {

// Returns whether each index is its own row. Narrow ones are also zero-extended into `widened`. The
// compiler vectorises it.
bool widen_indices(const index_list& indices, std::int64_t first, std::int64_t count,
                   std::int64_t* __restrict widened) {
  const std::uint64_t last = indices.rule.plain_limit() - 1;
  return with_unsigned(static_cast<std::size_t>(indices.item_bytes()),
                       [=, &indices]<class Bits>(Bits) HWY_ATTR {
                         constexpr bool is_narrow = sizeof(Bits) < sizeof(*widened);
                         const auto* bits = static_cast<const Bits*>(indices.address(first));
                         if (is_narrow)
                           prefetch(bits, prefetch_distance, count * std::int64_t{sizeof(Bits)});
                         std::uint64_t signs = 0;  // of all that must not be negative
                         for (std::int64_t i = 0, end = count; i < end; ++i) {
                           if (is_narrow) widened[i] = static_cast<std::int64_t>(bits[i]);
                           signs |= bits[i] | (last - bits[i]);
                         }
                         return signs >> 63 == 0;
                       });
}

// The compiler vectorises this too.
bool list_addresses(const row_array& array, const std::int64_t* rows, std::int64_t count,
                    const std::byte** __restrict addresses) {
  const auto first = reinterpret_cast<std::uintptr_t>(array.first);
  const auto pitch_bytes = static_cast<std::uint64_t>(array.pitch_bytes);
  const auto last = static_cast<std::uint64_t>(array.length - 1);
  std::uint64_t signs = 0;  // of all that must not be negative
  for (std::int64_t i = 0; i < count; ++i) {
    const auto row = static_cast<std::uint64_t>(rows[i]);
    addresses[i] = reinterpret_cast<const std::byte*>(first + row * pitch_bytes);
    signs |= row | (last - row);
  }
  return signs >> 63 == 0;
}

}  // namespace
}  // namespace lanewise::detail::on_cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lanewise::detail::on_cpu {

HWY_EXPORT(widen_indices);
HWY_EXPORT(list_addresses);

row_list read_rows(const index_list& indices, std::int64_t first, std::int64_t count,
                   std::int64_t* buffer) {
  const auto* bits = indices.item_bytes() == sizeof(*buffer)
                         ? static_cast<const std::int64_t*>(indices.address(first))
                         : buffer;
  if (HWY_DYNAMIC_DISPATCH(widen_indices)(indices, first, count, buffer)) return {bits, true};
  const index_rule rule = indices.rule;
  if (rule.mode() == index_mode::skip) {  // padding may be common, so it takes no branch
    for (std::int64_t i = 0; i < count; ++i)
      buffer[i] = bits[i] | -std::int64_t{!rule.is_plain(static_cast<std::uint64_t>(bits[i]))};
    return {buffer, false};
  }
  std::int64_t signs = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    buffer[i] = rule.row(static_cast<std::uint64_t>(bits[i]));
    signs |= buffer[i];
  }
  return {buffer, signs >= 0};
}

bool address_rows(const row_array& array, const std::int64_t* rows, std::int64_t count,
                  const std::byte** addresses) {
  return HWY_DYNAMIC_DISPATCH(list_addresses)(array, rows, count, addresses);
}

std::optional<bad_index> first_bad_index(cpu on, const index_list& indices) {
  const std::int64_t piece_indices = piece_bytes / indices.item_bytes();
  std::atomic<std::int64_t> lowest = INT64_MAX;
  for_each_piece(on, divide_up(indices.count, piece_indices), [&](std::int64_t piece) {
    std::array<std::int64_t, index_batch> rows;
    const std::int64_t end = std::min({(piece + 1) * piece_indices, indices.count, lowest.load()});
    for (std::int64_t first = piece * piece_indices; first < end; first += index_batch) {
      prefetch(indices.address(first), 2 * prefetch_distance, index_batch * indices.item_bytes());
      if (read_rows(indices, first, std::min(index_batch, end - first), rows.data()).all_named)
        continue;
      const std::int64_t bad = first + (std::ranges::find(rows, index_rule::no_row) - rows.begin());
      for (std::int64_t seen = lowest; bad < seen && !lowest.compare_exchange_weak(seen, bad);) {
      }
      return;
    }
  });
  if (lowest == INT64_MAX) return std::nullopt;
  return bad_index{lowest, indices.bits(lowest)};
}

}  // namespace lanewise::detail::on_cpu
#endif
