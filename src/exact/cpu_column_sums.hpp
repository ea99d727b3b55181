// Correctly rounded sums down the columns of rows that are given by their addresses.
#pragma once

#include <lanewise/detail/item_type.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>

namespace lanewise::detail::on_cpu {

struct addressed_rows {
  static constexpr std::int64_t most = 16;

  const std::byte* const* rows;
  std::int64_t count;
  const std::byte* const* upcoming;  // as many, to prefetch; any addresses will do
};

// It keeps a bounded_sum for each column, and so needs the default_float_environment.
class column_sums {
 public:
  static constexpr std::int64_t least_columns = 8;
  static constexpr std::int64_t most_columns = 512;

  // `out` is `in`, or a wider type.
  static std::unique_ptr<column_sums> make(item_type in, item_type out);
  virtual ~column_sums() = default;

  virtual void start(std::int64_t columns) = 0;
  virtual void add(const addressed_rows& group) = 0;
  // Both have the same types and columns, and have been given a row.
  virtual void merge(const column_sums& other) = 0;

  // Writes the sums to `out`, which may be one of the rows. If any is in doubt, it calls
  // `replay(visit)`, which must pass all the rows to `visit(group)` again.
  template <class Replay>
  void finish(std::byte* out, const Replay& replay) {
    if (round(out)) return;
    replay([this](const addressed_rows& group) { add_to_doubtful(group); });
    round_doubtful(out);
  }

 private:
  // Leaves alone the columns that are in doubt. Returns whether there are none.
  virtual bool round(std::byte* out) = 0;
  virtual void add_to_doubtful(const addressed_rows& group) = 0;
  virtual void round_doubtful(std::byte* out) = 0;
};

}  // namespace lanewise::detail::on_cpu
