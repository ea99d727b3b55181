#include "lab/check/touch_plot.hpp"

#include "lab/check/wording.hpp"
#include "lab/report/html.hpp"

#include <utility>

namespace lanewise::lab {
namespace {

using sim::event::touch;

// In pixels.
constexpr int cell = 14;
constexpr int left_margin = 260;
constexpr int top_margin = 130;
constexpr int least_width = 640;

// A copy's range may be far wider than a page, so only its two ends get columns.
constexpr std::int64_t widest_whole_run = 16;

class touch_grid {
 public:
  touch_grid(const std::vector<touch>& touches, const buffer_facts& buffer)
      : touches_(touches), buffer_(buffer) {
    if (buffer.item && buffer.item->bytes != 0) {
      item_bytes_ = static_cast<std::int64_t>(buffer.item->bytes);

    } else {
      item_bytes_ = std::max(std::ranges::min(touches, {}, &touch::bytes).bytes, 1U);
    }
    item_count_ = item_at(static_cast<std::int64_t>(buffer.bytes) + item_bytes_ - 1);
    place_columns();
    for (const touch& one : touches) rows_[{one.by.block, one.by.thread}] = 0;
    for (auto& [thread, y] : rows_) y = std::exchange(bottom_, bottom_ + cell);
  }

  [[nodiscard]] std::string svg() const {
    std::string marks;
    // The faulty ones go on top.
    for (const bool at_fault : {false, true}) {
      for (const touch& one : touches_) marks += one.at_fault == at_fault ? mark(one) : "";
    }
    return fmt::format(
        R"(<svg class="touches" role="img" viewBox="0 0 {0} {1}" style="max-width:{0}px">{2}{3}{4}{5}{6}</svg>)",
        std::max(right_ + cell, least_width), bottom_ + cell, legend(), bounds(), column_labels(),
        row_labels(), marks);
  }

 private:
  // Counted from the buffer's start, and rounded down before it too.
  [[nodiscard]] std::int64_t item_at(std::int64_t offset) const {
    return offset / item_bytes_ - (offset % item_bytes_ < 0 ? 1 : 0);
  }

  [[nodiscard]] std::pair<std::int64_t, std::int64_t> first_and_last(const touch& one) const {
    return {item_at(one.offset), item_at(one.offset + std::max(one.bytes, 1U) - 1)};
  }

  void place_columns() {
    columns_ = {{0, 0}, {std::max<std::int64_t>(item_count_ - 1, 0), 0}};
    for (const touch& one : touches_) {
      const auto [first, last] = first_and_last(one);
      columns_[first] = columns_[last] = 0;
      if (last - first >= widest_whole_run) continue;
      for (std::int64_t item = first; item < last; ++item) columns_[item] = 0;
    }
    for (auto& [item, x] : columns_) {
      if (follows_gap(item)) right_ += cell;
      x = std::exchange(right_, right_ + cell);
    }
  }

  [[nodiscard]] bool follows_gap(std::int64_t item) const {
    return item != columns_.begin()->first && !columns_.contains(item - 1);
  }

  // Its index, or its offset in bytes if the items' type is not known.
  [[nodiscard]] std::int64_t label_of(std::int64_t item) const {
    return buffer_.item ? item + buffer_.item->first_index : item * item_bytes_;
  }

  [[nodiscard]] std::string item_name(std::int64_t item) const {
    return buffer_.item ? fmt::format("{}[{}]", buffer_.item->array, label_of(item))
                        : fmt::format("offset {}", label_of(item));
  }

  [[nodiscard]] std::string axis_title() const {
    if (!buffer_.item)
      return fmt::format("Offset in {}, of {}", buffer_.name, count_of(buffer_.bytes, "byte"));
    return fmt::format("Index in {}, of {}", buffer_.item->array,
                       count_of(buffer_.item->count, "item"));
  }

  [[nodiscard]] std::string legend() const {
    std::string text;
    for (int x = 0; const auto& [style, meaning] :
                    {std::pair{"read", "read"}, std::pair{"write", "write"},
                     std::pair{"read fault", "faulty read"},
                     std::pair{"write fault", "faulty write"}, std::pair{"inside", "the buffer"}}) {
      text += fmt::format(
          R"(<rect class="{}" x="{}" y="3" width="10" height="10"/><text x="{}" y="12">{}</text>)",
          style, x + 1, x + 18, meaning);
      x += 120;
    }
    return text +
           fmt::format(R"(<text x="{}" y="38">{}</text>)", left_margin, escaped(axis_title()));
  }

  [[nodiscard]] std::string bounds() const {
    const int start = columns_.at(0);
    const int end = item_count_ == 0 ? start : columns_.at(item_count_ - 1) + cell;
    return fmt::format(
        R"(<rect class="inside" x="{0}" y="{2}" width="{4}" height="{5}"/><path class="bound" d="M{0} {2}V{3}M{1} {2}V{3}"/>)",
        start, end, top_margin, bottom_, end - start, bottom_ - top_margin);
  }

  [[nodiscard]] std::string column_labels() const {
    std::string text;
    for (const auto& [item, x] : columns_) {
      if (follows_gap(item))
        text += fmt::format(R"(<text x="{}" y="{}">…</text>)", x - cell + 2, top_margin - 5);
      text += fmt::format(R"svg(<text transform="translate({} {}) rotate(-90)">{}</text>)svg",
                          x + cell - 3, top_margin - 5, label_of(item));
    }
    return text;
  }

  [[nodiscard]] std::string row_labels() const {
    std::string text;
    for (const auto& [by, y] : rows_) {
      text += fmt::format(
          R"(<text x="{}" y="{}" text-anchor="end">{}</text><path class="row" d="M{} {}H{}"/>)",
          left_margin - 8, y + cell - 3, thread_text({by.first, by.second}), left_margin,
          y + cell / 2, right_);
    }
    return text;
  }

  // A read is an outline, and larger than a write, so that one thread's read and write both show.
  [[nodiscard]] std::string mark(const touch& one) const {
    const auto [first, last] = first_and_last(one);
    const int inset = one.writes ? 3 : 1;
    const int x = columns_.at(first) + inset;
    const char* action = one.writes ? "write" : "read";
    const std::string title = fmt::format("{} of {} by {}, at {}", action, item_name(first),
                                          thread_text(one.by), file_and_line({one.file, one.line}));
    return fmt::format(
        "\n"
        R"(<rect class="{}{}" x="{}" y="{}" width="{}" height="{}"><title>{}</title></rect>)",
        action, one.at_fault ? " fault" : "", x, rows_.at({one.by.block, one.by.thread}) + inset,
        columns_.at(last) + cell - inset - x, cell - 2 * inset, escaped(title));
  }

  const std::vector<touch>& touches_;
  const buffer_facts& buffer_;
  std::int64_t item_bytes_ = 1;

  std::int64_t item_count_ = 0;
  std::map<std::int64_t, int> columns_;                                // each item's left edge
  std::map<std::pair<sim::coordinates, sim::coordinates>, int> rows_;  // each thread's top edge
  int right_ = left_margin;
  int bottom_ = top_margin;
};

}  // namespace

std::string touch_plot(const std::vector<touch>& touches, const buffer_facts& buffer) {
  return touch_grid(touches, buffer).svg();
}

}  // namespace lanewise::lab
