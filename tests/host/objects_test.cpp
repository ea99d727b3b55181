#include "sim/host/objects.hpp"

#include "debug/object.hpp"

#include <alloca.h>
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <thread>

namespace lanewise::sim {
namespace {

// As the simulator would ask.
[[gnu::noinline]] std::optional<host_object> object_at(const void* pointer) {
  host_hooks* hooks =
      reinterpret_cast<host_hooks_function*>(dlsym(RTLD_DEFAULT, host_hooks_symbol))();
  const bool was_muted = hooks->set_muted(true);
  auto found = host_object_at(reinterpret_cast<std::uintptr_t>(pointer), hooks);
  hooks->set_muted(was_muted);
  return found;
}

// As in "8 of 40 in NAME".
[[gnu::noinline]] std::string describe(const void* pointer) {
  const std::optional<host_object> found = object_at(pointer);
  if (!found) return "nothing";
  return std::to_string(reinterpret_cast<std::uintptr_t>(pointer) - found->address) + " of " +
         std::to_string(found->bytes) + " in " + found->name;
}

float weights[10];

TEST(HostObjects, StaticVariables) {
  static const short steps[3] = {1, 2, 3};
  EXPECT_EQ(describe(&weights[9]), "36 of 40 in the host's variable `weights`");
  EXPECT_EQ(describe(weights), "0 of 40 in the host's variable `weights`");
  EXPECT_EQ(describe(steps), "0 of 6 in the host's variable `steps`");
}

TEST(HostObjects, LocalVariablesOfAnOuterFrame) {
  int count = 0;
  double grid[3][5]{};
  std::array<char, 7> letters{};
  EXPECT_EQ(describe(&count), "0 of 4 in the host's variable `count`");
  EXPECT_EQ(describe(grid[1]), "40 of 120 in the host's array `grid`");
  EXPECT_EQ(describe(&letters[6]), "6 of 7 in the host's variable `letters`");
}

[[gnu::noinline]] std::string describe_parameter(float scale) { return describe(&scale); }

TEST(HostObjects, AParameter) {
  EXPECT_EQ(describe_parameter(2), "0 of 4 in the host's variable `scale`");
}

[[gnu::always_inline]] inline std::string describe_own_array() {
  long inlined[2]{};
  return describe(inlined);
}

TEST(HostObjects, ScopesDoNotShareTheirBounds) {
  {
    char large[200]{};
    EXPECT_EQ(describe(large), "0 of 200 in the host's array `large`");
  }
  EXPECT_EQ(describe(std::array<char, 300>{}.data()), "nothing");
  char small[40]{};
  EXPECT_EQ(describe(small), "0 of 40 in the host's array `small`");
  EXPECT_EQ(describe_own_array(), "0 of 16 in the host's array `inlined`");
}

TEST(HostObjects, AVectorIsTracedToItsOwnLine) {
  const std::vector<int> values(2000);
  const std::uint64_t line = __LINE__ - 1;
  EXPECT_EQ(describe(&values[1]), "4 of 8000 in a block of the host's heap");
  const void* code = object_at(values.data()).value_or(host_object{}).allocated_by;
  const std::vector<debug::call> calls = debug::calls_at(
      debug::address_of(static_cast<const char*>(code) - 1).value_or(debug::address{}));
  ASSERT_FALSE(calls.empty());
  EXPECT_TRUE(calls.back().file.ends_with("objects_test.cpp"));
  EXPECT_EQ(calls.back().line, line);
}

TEST(HostObjects, NothingUnlessCertain) {
  thread_local int per_thread[4];
  int of_another_thread[4]{};
  std::thread([&] { EXPECT_EQ(describe(of_another_thread), "nothing"); }).join();
  EXPECT_EQ(describe(per_thread), "nothing");
  EXPECT_EQ(describe(alloca(64)), "nothing");
  EXPECT_EQ(describe("a literal"), "nothing");
  EXPECT_EQ(describe(nullptr), "nothing");
  EXPECT_EQ(describe(reinterpret_cast<const void*>(UINT64_MAX)), "nothing");
}

}  // namespace
}  // namespace lanewise::sim
