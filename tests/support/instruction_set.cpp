// LANEWISE_TEST_SIMD names the one instruction set that the CPU back end may use.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstdlib>
#include <span>
#include <string_view>
#include <vector>

namespace lanewise::test {
namespace {

class instruction_set : public testing::Environment {
  void SetUp() override {
    const char* wanted = std::getenv("LANEWISE_TEST_SIMD");
    if (wanted == nullptr) return;
    // The best comes first, and the other tests run on it.
    const std::vector<std::int64_t> targets = hwy::SupportedAndGeneratedTargets();
    for (const std::int64_t target : std::span(targets).subspan(1)) {
      const bool is_portable = target == HWY_SCALAR || target == HWY_EMU128;
      if (std::string_view(wanted) == (is_portable ? "portable" : hwy::TargetName(target)))
        return hwy::SetSupportedTargetsForTest(target);
    }
    GTEST_SKIP() << "not a lesser instruction set of this machine: " << wanted;
  }
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): GoogleTest's own way
const auto* const registered = testing::AddGlobalTestEnvironment(new instruction_set);

}  // namespace
}  // namespace lanewise::test
