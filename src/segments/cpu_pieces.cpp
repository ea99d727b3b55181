#include "segments/cpu_pieces.hpp"

#include "cpu/tiles.hpp"
#include "segments/offset_list.hpp"

namespace lanewise::detail::on_cpu {
namespace {

constexpr std::int64_t most_pieces = 512;
constexpr std::int64_t most_huge_segments = 64;
constexpr std::int64_t least_segment_cost_bytes = 16;
constexpr std::int64_t searches = 16;  // of one thread at a time: each waits for memory

struct work_measure {
  offset_list offsets;
  std::int64_t member_bytes;

  [[nodiscard]] std::int64_t before(std::int64_t segment) const {
    return std::max<std::int64_t>(offsets[segment] - offsets[0], 0) * member_bytes +
           segment * std::max(member_bytes, least_segment_cost_bytes);
  }

  // Even among bad offsets, bisecting one range for more work never ends earlier.
  [[nodiscard]] std::int64_t first_after(std::int64_t work, std::int64_t segments) const {
    std::int64_t low = 0;
    for (std::int64_t high = work > 0 ? segments : 0; low < high;) {
      const std::int64_t middle = low + (high - low) / 2;
      before(middle) < work ? low = middle + 1 : high = middle;
    }
    return low;
  }
};

}  // namespace

// Pieces have equal work but for their last segments, so only those can be huge.
segment_pieces::segment_pieces(cpu on, const segment_problem& problem, std::int64_t member_bytes)
    : segments_(problem.segments) {
  const offset_list offsets(problem);
  const work_measure measure{offsets, member_bytes};
  const std::int64_t work = measure.before(segments_);
  const std::int64_t pieces = std::min(work / piece_bytes, most_pieces);
  if (pieces < least_shared_pieces) return;

  const std::int64_t share = work / pieces;
  pieces_.resize(static_cast<std::size_t>(pieces));
  range* const cut = pieces_.data();
  for_each_piece(on, divide_up(pieces, searches), [&](std::int64_t group) {
    const std::int64_t end = std::min((group + 1) * searches, pieces);
    for (std::int64_t piece = group * searches; piece < end; ++piece)
      cut[piece].first = measure.first_after(piece * share, segments_);
  });
  const std::int64_t huge_bytes = std::max(work / most_huge_segments, least_shared_pieces * share);
  for (std::int64_t piece = 0; piece < pieces; ++piece) {
    std::int64_t end = piece + 1 < pieces ? cut[piece + 1].first : segments_;
    if (end > cut[piece].first && (offsets[end] - offsets[end - 1]) * member_bytes >= huge_bytes)
      huge_segments_.push_back(--end);
    cut[piece].end = end;
  }
}

}  // namespace lanewise::detail::on_cpu
