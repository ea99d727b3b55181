// The PTX and fat binary parsers and the decoder, on sound input and on seeded damage to it.
#include "sim/code/module.hpp"
#include "sim/failure.hpp"
#include "sim/ptx/fatbin.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <lz4.h>
#include <zstd.h>

#include <random>

namespace lanewise::sim {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::string_view sample = R"(.version 8.0
.target sm_80, debug
.address_size 64
.file 1 "a \"b\" \303\251.cu"
.global .align 4 .u32 counter = 5;
.global .align 8 .u64 pointers[2] = {generic(counter)+4, twice};
.extern .shared .align 16 .b8 dynamic[];
.func (.param .b32 result) twice(.param .align 4 .b8 pair[8]) {
  .reg .b32 %r<3>; .reg .b64 %rd<2>;
  mov.b64 %rd1, pair; ld.param.v2.u32 {%r1, %r2}, [pair+0];
  st.param.b32 [result], %r1; ret;
}
.visible .entry scale(.param .u8 flag, .param .u64 .ptr .global .align 16 data) .maxntid 64, 2, 1 {
  .reg .pred %p<3>; .reg .f32 %f<2>; .reg .b32 %r<4>; .reg .b64 %rd<2>;
  .local .align 4 .b8 depot[8]; .shared .align 4 .b8 tile[4][8];
  .loc 1 7 2, function_name $L__name, inlined_at 1 9 1
again:
  mov.u32 %r1, %tid.x; setp.lt.and.s32 %p1|%p2, %r1, -0x10, !%p1; /* a comment */
  add.f32 %f1, 1.5e+2, 0f3F800000; shfl.sync.down.b32 %r2|%p1, %r1, 1, 31, -1;
  atom.global.cas.b32 %r3, [%rd1+-8], %r1, %r2; bar.red.popc.u32 %r1, 0, %p1;
  { .param .b64 in; .param .b32 out; st.param.b64 [in], %rd1; call.uni (out), twice, (in); }
  @!%p1 bra again;
  wmma.load.a.sync.aligned.row.m16n16k16.f16 {%r1}, [%rd1];
}
)";

std::string fatbin_of(std::string_view payload, std::uint64_t flags, std::uint64_t expanded_bytes) {
  const std::array<std::uint64_t, 10> words{0x0010'0001'ba55'ed50,
                                            64 + payload.size(),
                                            0x40'0101'0001,
                                            payload.size(),
                                            payload.size(),
                                            80ULL << 32,
                                            0,
                                            flags,
                                            0,
                                            expanded_bytes};
  return std::string(reinterpret_cast<const char*>(words.data()), sizeof(words)) +
         std::string(payload);
}

std::vector<std::string> sample_fatbins() {
  std::string zstd(2 * sample.size(), '\0');
  std::string lz4 = zstd;
  zstd.resize(ZSTD_compress(zstd.data(), zstd.size(), sample.data(), sample.size(), 1));
  lz4.resize(static_cast<std::size_t>(LZ4_compress_default(
      sample.data(), lz4.data(), static_cast<int>(sample.size()), static_cast<int>(lz4.size()))));
  return {fatbin_of(sample, 0, 0), fatbin_of(zstd, 0x8000, sample.size()),
          fatbin_of(lz4, 0x2000, sample.size())};
}

std::string unpack(const std::string& fatbin, std::size_t most_bytes = 1 << 20) {
  return ptx::ptx_in(std::as_bytes(std::span(fatbin)), most_bytes);
}

void load_and_link(const std::string& text) {
  device gpu({.memory_bytes = 1 << 20}, false);
  module(gpu, text).link("scale");
}

// Returns how many of the damaged copies were refused. Anything but a refusal or success fails the
// test.
int refusals_of_damaged(const std::string& sound, int copies,
                        const std::function<void(const std::string&)>& read) {
  std::mt19937 random(static_cast<unsigned>(copies));
  int refused = 0;
  for (int copy = 0; copy < copies; ++copy) {
    std::string text = sound;
    for (auto changes = 1 + random() % 3; changes > 0 && !text.empty(); --changes) {
      const std::size_t at = random() % text.size();
      switch (random() % 4) {
        case 0: text[at] = static_cast<char>(random()); break;
        case 1: text.erase(at, random() % 12); break;
        case 2: text.insert(at, sound.substr(random() % sound.size(), random() % 24)); break;
        default: text[at] = sound[random() % sound.size()];
      }
    }
    try {
      read(text);
    } catch (const cannot_simulate&) {
      ++refused;
    }
  }
  return refused;
}

TEST(Ptx, LoadsVariablesAndLaysOutParameters) {
  device gpu({}, false);
  module loaded(gpu, std::string(sample));
  const kernel& linked = loaded.link("scale");
  EXPECT_THAT(linked.parameter_offsets, testing::ElementsAre(0, 8, 16));
  EXPECT_EQ(linked.static_shared_bytes, 32U);
  EXPECT_EQ(linked.entry->source->max_threads, 128U);
  EXPECT_EQ(loaded.source().files.at(1), "a \"b\" é.cu");
  std::uint64_t pointer = 0;
  std::memcpy(&pointer, loaded.variable("pointers")->data(), sizeof(pointer));
  EXPECT_EQ(pointer, loaded.variable("counter")->address + 4);
  EXPECT_EQ(std::ranges::count(linked.entry->instructions, action::unsupported, &instruction::what),
            1);
}

TEST(Ptx, NamesTheLineOfAMistake) {
  EXPECT_THAT([] { load_and_link(".version 8.0\n\n.global .u32 x[3;"); },
              ThrowsMessage<cannot_simulate>(HasSubstr("line 3: expected ']'")));
}

TEST(Ptx, RefusesWhatIsTooLargeOrTooDeep) {
  EXPECT_THROW(load_and_link(".global .b8 x[99999999999][99999999999];"), cannot_simulate);
  EXPECT_THROW(load_and_link(".global .b8 x[1] = " + std::string(100'000, '{')), cannot_simulate);
  EXPECT_THAT([] { unpack(sample_fatbins()[1], 100); },
              ThrowsMessage<cannot_simulate>(HasSubstr("--max-ptx")));
}

TEST(Ptx, SurvivesSeededDamage) {
  EXPECT_GT(refusals_of_damaged(std::string(sample), 20'000, load_and_link), 5000);
}

TEST(Fatbin, UnpacksEachCompressionAndSurvivesSeededDamage) {
  for (const std::string& fatbin : sample_fatbins()) {
    EXPECT_EQ(unpack(fatbin), sample);
    EXPECT_GT(
        refusals_of_damaged(fatbin, 5000, [](const std::string& damaged) { unpack(damaged); }),
        500);
  }
}

}  // namespace
}  // namespace lanewise::sim
