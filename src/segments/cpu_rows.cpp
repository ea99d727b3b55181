// A segment and a bag differ only in where their rows lie. So both list the addresses of a batch of
// rows, and hand them in groups to a row_reducer.
#include "segments/cpu_rows.hpp"

#include <lanewise/detail/prefetch.hpp>
#include "cpu/index_reader.hpp"
#include "cpu/scratch.hpp"
#include "cpu/tiles.hpp"
#include "segments/cpu_pieces.hpp"
#include "segments/cpu_row_reducer.hpp"
#include "segments/offset_list.hpp"

#include <array>
#include <atomic>
#include <cstring>

namespace lanewise::detail::on_cpu {
namespace {

constexpr std::int64_t batch_rows = 512;
constexpr std::int64_t enough_pieces = 64;

// One thread's work on one strip of columns.
class strip_reducer {
 public:
  strip_reducer(const segment_problem& problem, range columns)
      : problem_(problem),
        columns_(columns),
        item_bytes_(static_cast<std::int64_t>(problem.reduce.in_type.bytes)),
        pitch_bytes_(problem.reduce.split.inner * item_bytes_),
        reach_bytes_(columns.size() * item_bytes_ + row_reducer::overshoot_bytes),
        array_bytes_(problem.reduce.split.outer * problem.reduce.split.length * pitch_bytes_),
        tail_start_(std::max<std::int64_t>(array_bytes_ - reach_bytes_, 0)),
        totals_(row_reducer::make(problem.reduce, columns.size())) {}

  [[nodiscard]] row_reducer& totals() { return *totals_; }

  void reduce(std::int64_t slab, range segments) {
    const offset_list offsets(problem_);
    select(slab, offsets[segments.end]);
    while (segments.size() > 0) {
      const std::int64_t segment = segments.first++;
      store(slab, segment, add({offsets[segment], offsets[segment + 1]}));
      segments.first += reduce_listed(slab, segments);
    }
  }

  // Members past `likely_end` are listed only when they are asked for, and are not prefetched: they
  // are probably another thread's.
  void select(std::int64_t slab, std::int64_t likely_end) {
    slab_start_ = slab * problem_.reduce.split.length * pitch_bytes_ + columns_.first * item_bytes_;
    likely_end_ = likely_end;
    listed_ = {0, 0};
  }

  // Returns how many of them take part. Groups depend on the members alone, and so do the bits.
  std::int64_t add(range members) {
    std::int64_t taken = 0;
    for (std::int64_t first = members.first; first < members.end; first += row_group::most_rows) {
      const std::int64_t count = std::min(row_group::most_rows, members.end - first);
      if (first < listed_.first || first + count > listed_.end) list_rows(first, count);
      const row_group group = listed_group(first, count);
      totals_->add(group);
      taken += group.members();
    }
    return taken;
  }

  void store(std::int64_t slab, std::int64_t segment, std::int64_t members) {
    totals_->store(slot_of(slab, segment), members);
  }

 private:
  [[nodiscard]] std::int64_t slot_of(std::int64_t slab, std::int64_t segment) const {
    return (slab * problem_.segments + segment) * problem_.reduce.split.inner + columns_.first;
  }

  [[nodiscard]] row_group listed_group(std::int64_t first, std::int64_t count) const {
    row_group group{.rows = rows_.data() + (first - listed_.first), .count = count};
    if (!problem_.bags) return group;
    const auto& [indices, weights] = *problem_.bags;
    if (weights != nullptr)
      group.weights = static_cast<const std::byte*>(weights) + first * item_bytes_;
    group.left_out = left_out_;
    group.indices = static_cast<const std::byte*>(indices.address(first));
    group.index_bytes = indices.item_bytes();
    return group;
  }

  // Reduces the leading segments that are short and already listed. Returns how many there are.
  std::int64_t reduce_listed(std::int64_t slab, range segments) {
    const offset_list offsets(problem_);
    const std::int64_t first = offsets[segments.first];
    if (first < listed_.first) return 0;
    std::array<std::uint8_t, batch_rows> counts;
    const std::int64_t most = std::min(segments.size(), batch_rows);
    const std::int64_t listed_end = listed_.end;
    std::int64_t found = 0;
    for (std::int64_t start = first; found < most; ++found) {
      const std::int64_t end = offsets[segments.first + found + 1];
      if (end < start || end > std::min(start + row_group::most_rows, listed_end)) break;
      counts.data()[found] = static_cast<std::uint8_t>(end - start);
      start = end;
    }
    if (found == 0) return 0;
    totals_->reduce_each({.first = listed_group(first, 0),
                          .counts = {counts.data(), counts.data() + found},
                          .first_slot = slot_of(slab, segments.first),
                          .slot_pitch = problem_.reduce.split.inner});
    return found;
  }

  void list_rows(std::int64_t first, std::int64_t least) {
    listed_ = {first, first + std::clamp(likely_end_ - first, least, batch_rows)};
    const std::int64_t count =
        std::clamp(likely_end_ - first, least, batch_rows + row_group::rows_ahead);
    left_out_ = nullptr;
    problem_.bags ? list_indexed_rows(problem_.bags->indices, first, count)
                  : list_adjacent_rows(first, count);
    std::fill(rows_.begin() + count, rows_.begin() + listed_.size() + row_group::rows_ahead,
              rows_[0]);
  }

  void list_adjacent_rows(std::int64_t first, std::int64_t count) {
    const std::int64_t pitch_bytes = pitch_bytes_;
    const std::int64_t start = slab_start_ + first * pitch_bytes;
    const std::int64_t before_tail =
        std::clamp<std::int64_t>(divide_up(tail_start_ - start, pitch_bytes), 0, count);
    const auto* items = static_cast<const std::byte*>(problem_.reduce.in);
    for (std::int64_t i = 0; i < before_tail; ++i)
      rows_.data()[i] = items + start + i * pitch_bytes;
    for (std::int64_t i = before_tail; i < count; ++i)
      rows_.data()[i] = tail() + (start + i * pitch_bytes - tail_start_);
  }

  void list_indexed_rows(const index_list& indices, std::int64_t first, std::int64_t count) {
    const std::int64_t rows_before_tail =
        std::max<std::int64_t>(divide_up(tail_start_ - slab_start_, pitch_bytes_), 0);
    const row_array strip{static_cast<const std::byte*>(problem_.reduce.in) + slab_start_,
                          pitch_bytes_, rows_before_tail};
    // Indices of 64 bits are usually their own rows, and then one pass over them is enough.
    if (indices.item_bytes() == sizeof(std::int64_t) &&
        address_rows(strip, static_cast<const std::int64_t*>(indices.address(first)), count,
                     rows_.data()))
      return;
    alignas(line_bytes) std::array<std::int64_t, batch_rows + row_group::rows_ahead> buffer;
    const auto [rows, all_named] = read_rows(indices, first, count, buffer.data());
    if (!all_named && indices.rule.mode() == index_mode::skip) left_out_ = padding_row();
    if (address_rows(strip, rows, count, rows_.data())) return;
    for (std::int64_t i = 0; i < count; ++i) {
      if (rows[i] == index_rule::no_row) {
        rows_.data()[i] = padding_row();
      } else if (rows[i] >= rows_before_tail) {
        rows_.data()[i] = tail() + (slab_start_ + rows[i] * pitch_bytes_ - tail_start_);
      }
    }
  }

  // A copy of the array's end, past which a vector may reach.
  const std::byte* tail() {
    if (tail_.empty()) {
      tail_.resize(static_cast<std::size_t>(2 * reach_bytes_));
      std::copy_n(static_cast<const std::byte*>(problem_.reduce.in) + tail_start_,
                  array_bytes_ - tail_start_, tail_.data());
    }
    return tail_.data();
  }

  // What stands for an index that names no row.
  const std::byte* padding_row() {
    if (padding_.empty()) {
      padding_.resize(static_cast<std::size_t>(reach_bytes_));
      if (problem_.bags && problem_.bags->indices.rule.mode() == index_mode::skip)
        totals_->fill_neutral(padding_.data());
    }
    return padding_.data();
  }

  const segment_problem& problem_;
  const range columns_;
  const std::int64_t item_bytes_;
  const std::int64_t pitch_bytes_;
  const std::int64_t reach_bytes_;  // of the reads in one row
  const std::int64_t array_bytes_;
  const std::int64_t tail_start_;
  const std::unique_ptr<row_reducer> totals_;
  std::vector<std::byte> tail_;
  std::vector<std::byte> padding_;
  std::int64_t slab_start_ = 0;
  std::int64_t likely_end_ = 0;
  range listed_{0, 0};
  const std::byte* left_out_ = nullptr;
  alignas(line_bytes) std::array<const std::byte*, batch_rows + row_group::rows_ahead> rows_;
};

// The threads take parts of the segment, whose partial results are then combined in order.
void reduce_huge_segment(cpu on, const segment_problem& problem, std::int64_t slab, range columns,
                         std::int64_t segment) {
  const offset_list offsets(problem);
  const range members{offsets[segment], offsets[segment + 1]};
  const std::int64_t row_bytes = std::max(
      columns.size() * static_cast<std::int64_t>(problem.reduce.in_type.bytes), line_bytes);
  const std::int64_t parts =
      std::min(divide_up(members.size() * row_bytes, piece_bytes), enough_pieces);
  const std::int64_t part_bytes = columns.size() * row_reducer::partial_bytes;
  const auto partials = make_scratch<std::byte>(parts * part_bytes);
  std::atomic<std::int64_t> taken = 0;
  for_each_piece(on, parts, [&](std::int64_t part) {
    const range own = members.share(part, parts);
    strip_reducer strip(problem, columns);
    strip.select(slab, own.end);
    taken += strip.add(own);
    strip.totals().store_partials(partials.get() + part * part_bytes);
  });
  strip_reducer whole(problem, columns);
  for (std::int64_t part = 0; part < parts; ++part)
    whole.totals().add_partials(partials.get() + part * part_bytes);
  whole.store(slab, segment, taken);
}

}  // namespace

void reduce_segments_of_rows(cpu on, const segment_problem& problem) {
  const auto [outer, length, inner] = problem.reduce.split;
  const std::int64_t strips = divide_up(inner, row_reducer::most_columns);
  const std::int64_t width = divide_up(divide_up(inner, strips), line_bytes) * line_bytes;
  const auto columns_of = [width, end = inner](std::int64_t strip) {
    return range{strip * width, std::min((strip + 1) * width, end)};
  };
  // However narrow a row is, it costs about as much as a line.
  const std::int64_t row_bytes = std::max(
      std::min(width, inner) * static_cast<std::int64_t>(problem.reduce.in_type.bytes), line_bytes);
  const std::int64_t slab_bytes = (problem.members() + problem.segments) * row_bytes;
  const std::int64_t groups = divide_up(outer, divide_up(piece_bytes, slab_bytes));
  const segment_pieces pieces = groups * strips < enough_pieces
                                    ? segment_pieces(on, problem, row_bytes)
                                    : segment_pieces(problem.segments);
  const range all_slabs{0, outer};
  for_each_piece(on, groups * pieces.count() * strips, [&](std::int64_t piece) {
    const range segments = pieces.segments_of(piece / strips % pieces.count());
    if (segments.size() == 0) return;
    const range slabs = all_slabs.share(piece / strips / pieces.count(), groups);
    strip_reducer strip(problem, columns_of(piece % strips));
    for (std::int64_t slab = slabs.first; slab < slabs.end; ++slab) strip.reduce(slab, segments);
  });
  for (const std::int64_t segment : pieces.huge_segments()) {
    for (std::int64_t strip = 0; strip < outer * strips; ++strip)
      reduce_huge_segment(on, problem, strip / strips, columns_of(strip % strips), segment);
  }
}

}  // namespace lanewise::detail::on_cpu
