#include "tests/support/backends.hpp"
#include "tests/support/cases.hpp"

#include <lanewise/algorithm.cuh>

namespace lanewise::test {
namespace {

class BadInput : public on_each_backend {
 protected:
  void SetUp() override {
    on_each_backend::SetUp();
    if (IsSkipped()) return;
    floats_ = std::make_unique<array<float>>(in_place<float>({1, 2, 3, 4, 5, 6}));
    out_ = std::make_unique<array<float>>(output<float>(6));
    indices_ = std::make_unique<array<int>>(in_place<int>({0, 1, 0, 1, 0, 1}));
  }

  // Nothing was written, and the library still works.
  void TearDown() override {
    if (IsSkipped()) return;
    EXPECT_TRUE(same_bits(floats_->read(), floats_->initial()));
    EXPECT_TRUE(same_bits(out_->read(), out_->initial()));
    EXPECT_TRUE(same_bits(indices_->read(), indices_->initial()));
    sum(on(), floats(6), out(1));
    EXPECT_EQ(out_->read()[0], 21);
  }

  [[nodiscard]] view<float> floats(const shape& extents, int first = 0) const {
    return {floats_->data() + first, extents};
  }
  [[nodiscard]] view<float> out(const shape& extents) const { return out_->as(extents); }
  [[nodiscard]] view<int> indices(const shape& extents) const { return indices_->as(extents); }

 private:
  std::unique_ptr<array<float>> floats_;
  std::unique_ptr<array<float>> out_;
  std::unique_ptr<array<int>> indices_;
};

TEST_P(BadInput, ShapesThatDoNotMatch) {
  constexpr auto code = error_code::shape;
  EXPECT_TRUE(throws(code, "lanewise::reverse: `out` has shape [3, 2]; expected [2, 3]",
                     [&] { reverse(on(), floats({2, 3}), out({3, 2})); }));
  EXPECT_TRUE(throws(code, "`out` has shape [2]; expected [3]",
                     [&] { sum(on(), floats({2, 3}), out(2), {.axis = 0}); }));
  EXPECT_TRUE(
      throws(code, "`out` has shape [2]; expected []", [&] { max(on(), floats(6), out(2)); }));
  EXPECT_TRUE(throws(code, "`out` has shape [5]; expected [6]",
                     [&] { gather(on(), floats(6), indices(6), out(5)); }));
  EXPECT_TRUE(
      throws(code, "more than 2^63 - 1 bytes", [&] { sum(on(), floats(INT64_MAX), out(1)); }));
}

TEST_P(BadInput, AnAxisThatIsNotThere) {
  constexpr auto code = error_code::axis;
  EXPECT_TRUE(throws(code, "axis 2 is out of range for `in` of shape [2, 3]; expected -2 to 1",
                     [&] { sum(on(), floats({2, 3}), out(2), {.axis = 2}); }));
  EXPECT_TRUE(throws(code, "axis -2", [&] { reverse(on(), floats(6), out(6), {.axis = -2}); }));
  EXPECT_TRUE(throws(code, "`table` has no axes",
                     [&] { gather(on(), floats({}), indices(1), out(1), {.axis = 0}); }));
}

TEST_P(BadInput, TypesThatDoNotFit) {
  constexpr auto code = error_code::type;
  EXPECT_TRUE(throws(code, "`out` has float32 items; expected int64",
                     [&] { sum(on(), indices(6), out(1)); }));
  EXPECT_TRUE(throws(code, "`out` has int32 items; expected int64",
                     [&] { argmax(on(), floats(6), indices(1)); }));
  EXPECT_TRUE(throws(code, "`out` has int32 items; expected float32",
                     [&] { reverse(on(), floats(6), indices(6)); }));
  EXPECT_TRUE(throws(code, "`indices` has float32 items",
                     [&] { gather(on(), floats(6), floats(6), out(6)); }));
  const view halves{reinterpret_cast<float16*>(floats(6).data()), 12};
  EXPECT_TRUE(throws(code, "expected float16 or float32", [&] { sum(on(), halves, indices(1)); }));
  const view pixels{reinterpret_cast<blob<3>*>(floats(6).data()), 8};
  EXPECT_TRUE(throws(code, "`in` has opaque 3-byte items", [&] { min(on(), pixels, out(1)); }));
}

TEST_P(BadInput, Overlap) {
  constexpr auto code = error_code::overlap;
  EXPECT_TRUE(throws(code, "`out` overlaps `in` by 16 bytes",
                     [&] { reverse(on(), floats(5), floats(5, 1)); }));
  EXPECT_TRUE(throws(code, "`out` overlaps `in`", [&] { sum(on(), floats(6), floats(1, 5)); }));
  EXPECT_TRUE(throws(code, "`out` overlaps `table`",
                     [&] { gather(on(), floats(6), indices(6), floats(6)); }));
  const view table{reinterpret_cast<int*>(floats(6).data()), 6};
  EXPECT_TRUE(throws(code, "`out` overlaps `indices`",
                     [&] { gather(on(), table, indices(6), indices(6)); }));
}

TEST_P(BadInput, NullAndMisalignedPointers) {
  EXPECT_TRUE(throws(error_code::pointer, "`in` is a null pointer",
                     [&] { sum(on(), view<float>{nullptr, 3}, out(1)); }));
  const view crooked{reinterpret_cast<float*>(reinterpret_cast<char*>(out(6).data()) + 2), 1};
  EXPECT_TRUE(throws(error_code::pointer, "misaligned", [&] { sum(on(), floats(6), crooked); }));
}

LANEWISE_ON_EACH_BACKEND(BadInput);

TEST(WithoutAGpu, GpuCallsSaySoAndCpuCallsWork) {
  if (gpu::available()) GTEST_SKIP() << "there is a GPU";
  std::vector<int> items{1, 2};
  EXPECT_TRUE(
      throws(error_code::no_gpu, "no GPU is available", [&] { reverse(gpu{}, items, items); }));
  reverse(cpu{}, items, items);
  transform(cpu{}, items, items, [](int item) { return 10 * item; });
  EXPECT_THAT(items, testing::ElementsAre(20, 10));
}

}  // namespace
}  // namespace lanewise::test
