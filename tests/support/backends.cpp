#include "tests/support/backends.hpp"

#ifdef LANEWISE_TEST_CUDA
#include <cuda_runtime_api.h>
#endif

#include <algorithm>
#include <cstring>
#include <new>
#include <stdexcept>

namespace lanewise::test {
namespace {

constexpr std::size_t boundary = 256;

// Each array's guards have their own value, or one could be copied onto another unseen.
std::vector<std::byte> guard_at(const void* address, std::size_t bytes) {
  const auto value = 1 + reinterpret_cast<std::uintptr_t>(address) / boundary % 251;
  std::vector guard(bytes, static_cast<std::byte>(value));
  return guard;
}

#ifdef LANEWISE_TEST_CUDA
void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}
#endif

}  // namespace

std::shared_ptr<std::byte> allocate([[maybe_unused]] side where, std::size_t offset,
                                    std::size_t bytes) {
#ifdef LANEWISE_TEST_CUDA
  if (where == side::gpu) {
    void* block = nullptr;
    check(cudaMalloc(&block, offset + bytes));
    return {std::shared_ptr<void>(block, cudaFree), static_cast<std::byte*>(block) + offset};
  }
#endif
  void* block = operator new(offset + bytes, std::align_val_t{boundary});
  const auto release = [](void* old) { operator delete(old, std::align_val_t{boundary}); };
  return {std::shared_ptr<void>(block, release), static_cast<std::byte*>(block) + offset};
}

void copy([[maybe_unused]] side where, void* target, const void* source, std::size_t bytes) {
  if (bytes == 0) return;
#ifdef LANEWISE_TEST_CUDA
  if (where == side::gpu) {
    check(cudaDeviceSynchronize());
    check(cudaMemcpy(target, source, bytes, cudaMemcpyDefault));
    return check(cudaDeviceSynchronize());
  }
#endif
  std::memcpy(target, source, bytes);
}

std::int64_t last_cache_bytes([[maybe_unused]] side where) {
  int bytes = 32 << 20;
#ifdef LANEWISE_TEST_CUDA
  if (where == side::gpu) check(cudaDeviceGetAttribute(&bytes, cudaDevAttrL2CacheSize, 0));
#endif
  return bytes;
}

byte_array::byte_array(side where, std::span<const std::byte> values, std::size_t offset,
                       guarded guards)
    : where_(where),
      guard_bytes_(guards == guarded::yes ? boundary : 0),
      memory_(allocate(where, offset, values.size() + 2 * guard_bytes_)) {
  copy(where, data(), values.data(), values.size());
  for (std::byte* guard : {memory_.get(), data() + values.size()}) {
    copy(where, guard, guard_at(guard, guard_bytes_).data(), guard_bytes_);
  }
}

void byte_array::read(std::span<std::byte> values) const {
  copy(where_, values.data(), data(), values.size());
  for (const std::byte* guard : {memory_.get(), data() + values.size()}) {
    std::vector<std::byte> seen(guard_bytes_);
    copy(where_, seen.data(), guard, guard_bytes_);
    EXPECT_TRUE(same_bits(seen, guard_at(guard, guard_bytes_))) << "a write outside the array";
  }
}

testing::AssertionResult same_bytes(std::span<const std::byte> actual,
                                    std::span<const std::byte> expected, std::size_t item_bytes) {
  if (actual.size() != expected.size()) return testing::AssertionFailure() << "the sizes differ";
  if (actual.empty() || std::memcmp(actual.data(), expected.data(), actual.size()) == 0) {
    return testing::AssertionSuccess();
  }
  const auto offset = std::ranges::mismatch(actual, expected).in1 - actual.begin();
  return testing::AssertionFailure() << "item " << static_cast<std::size_t>(offset) / item_bytes
                                     << " of " << actual.size() / item_bytes << " differs";
}

testing::AssertionResult throws(error_code code, const std::string& words,
                                const std::function<void()>& call) {
  try {
    call();
  } catch (const error& thrown) {
    const std::string message = thrown.what();
    if (thrown.code() == code && message.find(words) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure()
           << "code " << static_cast<int>(thrown.code()) << ": " << message;
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

void on_each_backend::SetUp() {
  if (GetParam() == side::gpu && !gpu::available()) GTEST_SKIP() << "no GPU";
}

std::variant<cpu, gpu> on_each_backend::on() {
  if (GetParam() == side::gpu) return gpu{};
  return cpu{};
}

void on_gpu::SetUp() {
  if (!gpu::available()) GTEST_SKIP() << "no GPU";
}

std::string side_name(const testing::TestParamInfo<side>& parameter) {
  return parameter.param == side::gpu ? "gpu" : "cpu";
}

}  // namespace lanewise::test
