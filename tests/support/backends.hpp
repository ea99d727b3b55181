// Runs a test on each back end, with arrays in that back end's memory.
#pragma once

#include <lanewise/lanewise.hpp>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace lanewise::test {

enum class side : std::uint8_t { cpu, gpu };

// Memory that starts `offset` bytes past a 256-byte boundary, and ends where its allocation does,
// so that sanitizers see a read past the end.
std::shared_ptr<std::byte> allocate(side where, std::size_t offset, std::size_t bytes);
// Waits for the GPU first, and for the copy too.
void copy(side where, void* target, const void* source, std::size_t bytes);

// The size of the GPU's L2, or a typical one for a CPU's last level.
std::int64_t last_cache_bytes(side where);

enum class guarded : bool { no, yes };

class byte_array {
 public:
  byte_array(side where, std::span<const std::byte> values, std::size_t offset, guarded guards);

  [[nodiscard]] std::byte* data() const { return memory_.get() + guard_bytes_; }
  // Fails the test if a guard has changed.
  void read(std::span<std::byte> values) const;

 private:
  side where_;
  std::size_t guard_bytes_;
  std::shared_ptr<std::byte> memory_;
};

template <class T>
class array {
 public:
  array(side where, const std::vector<T>& values, std::size_t offset_bytes = 0,
        guarded guards = guarded::yes)
      : bytes_(where, std::as_bytes(std::span(values)), offset_bytes, guards), initial_(values) {}

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(bytes_.data()); }
  [[nodiscard]] std::size_t size() const { return initial_.size(); }
  [[nodiscard]] view<T> as(const shape& extents) const { return {data(), extents}; }
  [[nodiscard]] const std::vector<T>& initial() const { return initial_; }

  [[nodiscard]] std::vector<T> read() const {
    std::vector<T> values = initial_;
    bytes_.read(std::as_writable_bytes(std::span(values)));
    return values;
  }

 private:
  byte_array bytes_;
  std::vector<T> initial_;
};

template <class T>
std::vector<T> poisoned(std::int64_t count) {
  std::array<unsigned char, sizeof(T)> bytes{};
  bytes.fill(0xa5);
  return std::vector<T>(static_cast<std::size_t>(count), detail::bit_cast<T>(bytes));
}

testing::AssertionResult same_bytes(std::span<const std::byte> actual,
                                    std::span<const std::byte> expected, std::size_t item_bytes);

template <class T>
testing::AssertionResult same_bits(const std::vector<T>& actual, const std::vector<T>& expected) {
  return same_bytes(std::as_bytes(std::span(actual)), std::as_bytes(std::span(expected)),
                    sizeof(T));
}

// Whether the call throws lanewise::error with this code, and with `words` in its message.
testing::AssertionResult throws(error_code code, const std::string& words,
                                const std::function<void()>& call);

class on_each_backend : public testing::TestWithParam<side> {
 protected:
  void SetUp() override;

  [[nodiscard]] static std::variant<cpu, gpu> on();

  // For the templates, which take a back end by its type.
  template <class Action>
  static void with_backend(Action action) {
#ifdef __CUDACC__
    if (GetParam() == side::gpu) return action(gpu{});
#endif
    action(cpu{});
  }

  template <class T>
  static array<T> input(const std::vector<T>& values, std::size_t offset_items = 0) {
    return {GetParam(), values, offset_items * alignof(T), guarded::no};
  }

  template <class T>
  static array<T> in_place(const std::vector<T>& values, std::size_t offset_items = 0) {
    return {GetParam(), values, offset_items * alignof(T)};
  }

  template <class T>
  static array<T> output(std::int64_t count, std::size_t offset_items = 0) {
    return in_place(poisoned<T>(count), offset_items);
  }
};

class on_gpu : public testing::Test {
 protected:
  void SetUp() override;
};

std::string side_name(const testing::TestParamInfo<side>& parameter);

}  // namespace lanewise::test

#define LANEWISE_ON_EACH_BACKEND(suite) \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(side::cpu, side::gpu), side_name)
