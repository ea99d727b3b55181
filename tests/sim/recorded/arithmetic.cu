// Runs PTX instructions one by one on seeded operands, and prints a hash of each one's results.
// arithmetic.txt is what an H100 prints. With an argument, it also writes operands and results
// there.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <random>
#include <vector>

namespace {

using u64 = unsigned long long;

constexpr int count = 2048;

struct sample {
  u64 a, b, c, d, result;
};

// A float format by its width and its fraction's; an integer has no fraction.
struct format {
  int bits;
  int fraction;
};

constexpr format i16{16, 0}, i32{32, 0}, i64{64, 0}, f16{16, 10}, bf16{16, 7}, f32{32, 23},
    f64{64, 52};

// Edge values, small and middling ones, and any bits at all.
u64 draw(std::mt19937_64& random, format of) {
  const u64 sign = u64{1} << (of.bits - 1);
  const u64 any = random() & (2 * sign - 1);
  const u64 choice = random();
  if (choice % 4 == 0) return any;
  if (of.fraction == 0) {
    const u64 edges[] = {0, 1, sign, sign - 1, 2 * sign - 1, 31, 32, 64};
    return choice % 4 == 1   ? edges[any % 8]
           : choice % 4 == 2 ? any % 70
                             : any >> choice / 4 % of.bits;
  }
  const u64 unit = u64{1} << of.fraction;
  const u64 infinity = sign - unit;
  const u64 one = infinity / 2 & ~(unit - 1);
  const u64 edges[] = {0, 1, unit - 1, unit, one, infinity - 1, infinity, infinity + unit / 2};
  const u64 spread = of.bits == 16 ? 12 : 70;
  const u64 middling = one - 4 * unit + any % (spread * unit);
  return (any & sign) | (choice % 4 == 1   ? edges[any % 8]
                         : choice % 4 == 2 ? middling
                                           : middling & ~(unit / 8 - 1));
}

template <class Instruction>
__global__ void apply(sample* samples, Instruction instruction) {
  sample& one = samples[blockIdx.x * blockDim.x + threadIdx.x];
  one.result = instruction(one.a, one.b, one.c, one.d);
}

std::FILE* dump = nullptr;

template <class Instruction>
std::vector<sample> results_of(const char* text, format of, Instruction instruction) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  const auto operand = [&] {
    const u64 low = draw(random, of);
    return of.bits == 16 ? low | draw(random, of) << 16 : low;
  };
  std::vector<sample> samples(count);
  for (sample& one : samples) one = {operand(), operand(), operand(), operand(), 0};
  sample* on_device = nullptr;
  cudaMalloc(&on_device, count * sizeof(sample));
  cudaMemcpy(on_device, samples.data(), count * sizeof(sample), cudaMemcpyHostToDevice);
  apply<<<count / 256, 256>>>(on_device, instruction);
  cudaMemcpy(samples.data(), on_device, count * sizeof(sample), cudaMemcpyDeviceToHost);
  cudaFree(on_device);
  for (const sample& one : samples) {
    if (dump != nullptr)
      std::fprintf(dump, "%s: %llx %llx %llx %llx -> %llx\n", text, one.a, one.b, one.c, one.d,
                   one.result);
  }
  return samples;
}

// A NaN's sign and payload are not modelled, so NaNs in doubles and floats are all made alike.
void print_hash(const char* text, const std::vector<sample>& samples) {
  const bool of_doubles =
      std::strstr(text, "f64 r64") != nullptr || std::strstr(text, ".f64.f") != nullptr;
  const bool of_floats =
      std::strstr(text, ".f32.f") != nullptr || std::strstr(text, ".f32.bf") != nullptr;
  u64 hash = 0;
  for (const sample& one : samples) {
    const bool is_nan = (of_doubles && one.result << 1 > u64{0xffe} << 52) ||
                        (of_floats && (one.result & 0x7fff'ffff) > 0x7f80'0000);
    hash = (hash ^ hash >> 29 ^ (is_nan ? 1 : one.result)) * 0x9e37'79b9'7f4a'7c15;
  }
  std::printf("%016llx %s\n", hash, text);
}

// An approximate instruction is held to its function, for operands of ordinary size.
void print_closeness(const char* text, const std::vector<sample>& samples,
                     double (*function)(double)) {
  int far = 0;
  for (const sample& one : samples) {
    float operand = 0;
    float result = 0;
    std::memcpy(&operand, &one.a, sizeof(operand));
    std::memcpy(&result, &one.result, sizeof(result));
    if (!(operand > 0.01F && operand < 3)) continue;
    far += std::abs(result - function(operand)) <= 2e-5 * (1 + std::abs(function(operand))) ? 0 : 1;
  }
  std::printf("%d far from exact: %s\n", far, text);
}

}  // namespace

// The instruction may name a16, a32, a64 and so on, the predicate p, and the results r16, r32, r64,
// q.
#define RESULTS(of, text)                                                                          \
  results_of(text, of, [] __device__(u64 a, u64 b, u64 c, u64 d) {                                 \
    u64 result = 0;                                                                                \
    asm("{ .reg .b16 a16, b16, c16, r16; .reg .b32 a32, b32, c32, d32, r32; .reg .pred p, q;\n"    \
        ".reg .b64 a64, b64, c64, r64, t; mov.b64 a64, %1; mov.b64 b64, %2; mov.b64 c64, %3;\n"    \
        "cvt.u32.u64 a32, %1; cvt.u32.u64 b32, %2; cvt.u32.u64 c32, %3; cvt.u32.u64 d32, %4;\n"    \
        "cvt.u16.u64 a16, %1; cvt.u16.u64 b16, %2; cvt.u16.u64 c16, %3; setp.gt.u32 p, d32, 33;\n" \
        "mov.b16 r16, 0; mov.b32 r32, 0; mov.b64 r64, 0; setp.ne.u32 q, 0, 0;\n" text              \
        ";\n"                                                                                      \
        "cvt.u64.u16 t, r16; xor.b64 r64, r64, t; cvt.u64.u32 t, r32; xor.b64 r64, r64, t;\n"      \
        "selp.b64 t, 2, 0, q; xor.b64 %0, r64, t; }"                                               \
        : "=l"(result)                                                                             \
        : "l"(a), "l"(b), "l"(c), "l"(d));                                                         \
    return result;                                                                                 \
  })
#define EXACT(of, text) print_hash(text, RESULTS(of, text))
#define CLOSE(text, formula) \
  print_closeness(text, RESULTS(f32, text), [](double x) { return formula; })

#define ONE(op, n) op " r" #n ", a" #n
#define TWO(op, n) ONE(op, n) ", b" #n
#define THREE(op, n) TWO(op, n) ", c" #n
#define BOTH_SIGNS(n, op, operands) \
  EXACT(i##n, op ".s" #n operands); \
  EXACT(i##n, op ".u" #n operands)
#define EVERY_INTEGER(op, form)     \
  BOTH_SIGNS(16, op, form("", 16)); \
  BOTH_SIGNS(32, op, form("", 32)); \
  BOTH_SIGNS(64, op, form("", 64))
#define EVERY_ROUNDING(of, op, rest) \
  EXACT(of, op ".rn" rest);          \
  EXACT(of, op ".rz" rest);          \
  EXACT(of, op ".rm" rest);          \
  EXACT(of, op ".rp" rest)
#define TO_INTEGRAL(of, rest) \
  EXACT(of, "cvt.rni" rest);  \
  EXACT(of, "cvt.rzi" rest);  \
  EXACT(of, "cvt.rmi" rest);  \
  EXACT(of, "cvt.rpi" rest)
#define FLOAT_AND_DOUBLE(op, form)           \
  EVERY_ROUNDING(f32, op, form(".f32", 32)); \
  EVERY_ROUNDING(f64, op, form(".f64", 64))

// clang-format off
void integers() {
  EVERY_INTEGER("add", TWO); EVERY_INTEGER("sub", TWO); EVERY_INTEGER("mul.lo", TWO);
  EVERY_INTEGER("mul.hi", TWO); EVERY_INTEGER("mad.lo", THREE); EVERY_INTEGER("mad.hi", THREE);
  EVERY_INTEGER("div", TWO); EVERY_INTEGER("rem", TWO); EVERY_INTEGER("min", TWO);
  EVERY_INTEGER("max", TWO); BOTH_SIGNS(32, "sad", THREE("", 32));
  BOTH_SIGNS(16, "mul.wide", " r32, a16, b16"); BOTH_SIGNS(32, "mul.wide", " r64, a32, b32");
  BOTH_SIGNS(32, "mad.wide", " r64, a32, b32, c64");
  BOTH_SIGNS(32, "mul24.lo", TWO("", 32)); BOTH_SIGNS(32, "mul24.hi", TWO("", 32));
  EXACT(i32, ONE("abs.s32", 32)); EXACT(i64, ONE("abs.s64", 64)); EXACT(i16, ONE("neg.s16", 16));
  EXACT(i32, TWO("add.sat.s32", 32)); EXACT(i32, TWO("sub.sat.s32", 32));
  EXACT(i32, "add.cc.u32 r32, a32, b32; addc.cc.u32 r32, r32, c32; addc.u32 r32, r32, d32");
  EXACT(i64, "sub.cc.u64 r64, a64, b64; subc.cc.u64 r64, r64, c64; subc.u64 r64, r64, 0");
  EXACT(i32, "mad.lo.cc.u32 r32, a32, b32, c32; madc.hi.cc.u32 r32, a32, b32, r32; addc.u32 r32, r32, 0");
  BOTH_SIGNS(32, "dp4a.s32", THREE("", 32)); BOTH_SIGNS(32, "dp2a.lo.u32", THREE("", 32));
  BOTH_SIGNS(32, "dp2a.hi.s32", THREE("", 32));
}

void bits() {
  EXACT(i64, TWO("and.b64", 64)); EXACT(i32, TWO("or.b32", 32)); EXACT(i16, TWO("xor.b16", 16));
  EXACT(i32, ONE("not.b32", 32)); EXACT(i32, ONE("cnot.b32", 32)); EXACT(i32, THREE("lop3.b32", 32) ", 0x6b");
  EXACT(i32, "shl.b16 r16, a16, b32"); EXACT(i32, TWO("shl.b32", 32)); EXACT(i64, "shl.b64 r64, a64, b32");
  BOTH_SIGNS(32, "shr", TWO("", 32)); BOTH_SIGNS(64, "shr", " r64, a64, b32"); EXACT(i32, "shr.s16 r16, a16, b32");
  EXACT(i32, THREE("shf.l.wrap.b32", 32)); EXACT(i32, THREE("shf.r.wrap.b32", 32));
  EXACT(i32, THREE("shf.l.clamp.b32", 32)); EXACT(i32, THREE("shf.r.clamp.b32", 32));
  EXACT(i32, ONE("popc.b32", 32)); EXACT(i64, "popc.b64 r32, a64"); EXACT(i32, ONE("clz.b32", 32));
  EXACT(i64, "clz.b64 r32, a64"); EXACT(i32, ONE("brev.b32", 32)); EXACT(i64, ONE("brev.b64", 64));
  BOTH_SIGNS(32, "bfind", ONE("", 32)); BOTH_SIGNS(64, "bfind.shiftamt", " r32, a64");
  BOTH_SIGNS(32, "bfe", THREE("", 32)); EXACT(i32, THREE("bfi.b32", 32) ", d32");
  EXACT(i64, "and.b32 b32, b32, 127; and.b32 c32, c32, 127; bfe.s64 r64, a64, b32, c32");
  EXACT(i64, "and.b32 c32, c32, 127; and.b32 d32, d32, 127; bfi.b64 r64, a64, b64, c32, d32");
  EXACT(i32, THREE("prmt.b32", 32)); EXACT(i32, TWO("bmsk.clamp.b32", 32)); EXACT(i32, TWO("bmsk.wrap.b32", 32));
  EXACT(i64, TWO("selp.b64", 64) ", p"); EXACT(i32, "mov.b64 r64, {a32, b32}"); EXACT(i32, "mov.b32 {c16, r16}, a32");
}

void floats() {
  FLOAT_AND_DOUBLE("add", TWO); FLOAT_AND_DOUBLE("sub", TWO); FLOAT_AND_DOUBLE("mul", TWO);
  FLOAT_AND_DOUBLE("fma", THREE); FLOAT_AND_DOUBLE("div", TWO); FLOAT_AND_DOUBLE("rcp", ONE);
  FLOAT_AND_DOUBLE("sqrt", ONE);
  EXACT(f32, TWO("add.ftz.f32", 32)); EXACT(f32, TWO("add.sat.f32", 32)); EXACT(f32, THREE("fma.rn.sat.f32", 32));
  EXACT(f32, TWO("min.f32", 32)); EXACT(f32, TWO("max.f32", 32)); EXACT(f32, TWO("max.NaN.f32", 32));
  EXACT(f64, TWO("min.f64", 64)); EXACT(f64, TWO("max.f64", 64)); EXACT(f32, TWO("min.ftz.f32", 32));
  EXACT(f32, ONE("abs.f32", 32)); EXACT(f32, ONE("neg.f32", 32)); EXACT(f64, ONE("neg.f64", 64));
  EXACT(f32, TWO("copysign.f32", 32)); EXACT(f64, TWO("copysign.f64", 64));
  EXACT(f32, "testp.finite.f32 q, a32"); EXACT(f32, "testp.normal.f32 q, a32"); EXACT(f64, "testp.subnormal.f64 q, a64");
  EXACT(f16, TWO("add.f16", 16)); EXACT(f16, TWO("sub.f16x2", 32)); EXACT(f16, TWO("mul.f16x2", 32));
  EXACT(f16, THREE("fma.rn.f16", 16)); EXACT(f16, THREE("fma.rn.relu.f16x2", 32)); EXACT(f16, TWO("add.sat.f16", 16));
  EXACT(f16, TWO("min.f16x2", 32)); EXACT(f16, ONE("neg.f16", 16)); EXACT(f16, ONE("abs.f16x2", 32));
  EXACT(bf16, THREE("fma.rn.bf16", 16)); EXACT(bf16, THREE("fma.rn.bf16x2", 32)); EXACT(bf16, TWO("max.bf16", 16));
  CLOSE(ONE("sin.approx.f32", 32), std::sin(x)); CLOSE(ONE("cos.approx.f32", 32), std::cos(x));
  CLOSE(ONE("ex2.approx.ftz.f32", 32), std::exp2(x)); CLOSE(ONE("lg2.approx.f32", 32), std::log2(x));
  CLOSE(ONE("rcp.approx.f32", 32), 1 / x); CLOSE(ONE("rsqrt.approx.f32", 32), 1 / std::sqrt(x));
  CLOSE(ONE("sqrt.approx.f32", 32), std::sqrt(x)); CLOSE(ONE("tanh.approx.f32", 32), std::tanh(x));
  CLOSE("div.approx.f32 r32, 0f40400000, a32", 3 / x); CLOSE("div.full.f32 r32, 0f40400000, a32", 3 / x);
}

void conversions() {
  EXACT(i32, "cvt.s64.s32 r64, a32"); EXACT(i32, "cvt.u64.u32 r64, a32"); EXACT(i32, "cvt.s32.s8 r32, a32");
  EXACT(i32, "cvt.u32.s16 r32, a16"); EXACT(i32, "cvt.s8.s32 r32, a32"); EXACT(i32, "cvt.sat.u8.s32 r32, a32");
  EXACT(i64, "cvt.sat.s32.u64 r32, a64"); EXACT(i64, "cvt.sat.u32.s64 r32, a64");
  EVERY_ROUNDING(i32, "cvt", ".f32.s32 r32, a32"); EVERY_ROUNDING(i64, "cvt", ".f32.u64 r32, a64");
  EVERY_ROUNDING(i64, "cvt", ".f64.s64 r64, a64"); EVERY_ROUNDING(i64, "cvt", ".f64.u64 r64, a64");
  EVERY_ROUNDING(i32, "cvt", ".f16.s32 r16, a32"); EVERY_ROUNDING(f64, "cvt", ".f32.f64 r32, a64");
  EVERY_ROUNDING(f32, "cvt", ".f16.f32 r16, a32"); EXACT(f32, "cvt.rn.bf16.f32 r16, a32");
  EXACT(f32, "cvt.rz.bf16.f32 r16, a32"); EXACT(f32, "cvt.rn.f16x2.f32 r32, a32, b32");
  EXACT(f32, "cvt.rn.bf16x2.f32 r32, a32, b32"); EXACT(f32, "cvt.f64.f32 r64, a32");
  EXACT(f16, "cvt.f32.f16 r32, a16"); EXACT(f32, "cvt.sat.f32.f32 r32, a32");
  TO_INTEGRAL(f32, ".s32.f32 r32, a32"); TO_INTEGRAL(f32, ".u32.f32 r32, a32"); TO_INTEGRAL(f32, ".f32.f32 r32, a32");
  TO_INTEGRAL(f64, ".s64.f64 r64, a64"); TO_INTEGRAL(f64, ".f64.f64 r64, a64"); TO_INTEGRAL(f16, ".s32.f16 r32, a16");
  EXACT(f32, "cvt.rzi.u64.f32 r64, a32"); EXACT(f32, "cvt.rzi.s64.f32 r64, a32"); EXACT(f32, "cvt.rzi.s16.f32 r16, a32");
  EXACT(f64, "cvt.rzi.s32.f64 r32, a64"); EXACT(f64, "cvt.rzi.u32.f64 r32, a64"); EXACT(f64, "cvt.rzi.u64.f64 r64, a64");
}

void comparisons_and_lanes() {
  BOTH_SIGNS(16, "setp.lt", " q, a16, b16"); BOTH_SIGNS(32, "setp.ge", " q, a32, b32"); BOTH_SIGNS(64, "setp.ne", " q, a64, b64");
  EXACT(i32, "setp.le.and.s32 p|q, a32, b32, !p"); EXACT(i32, "set.gt.u32.s32 r32, a32, b32");
  EXACT(f32, "setp.eq.f32 q, a32, b32"); EXACT(f32, "setp.ne.f32 q, a32, b32"); EXACT(f32, "setp.ltu.f32 q, a32, b32");
  EXACT(f32, "setp.gt.ftz.f32 q, a32, b32"); EXACT(f64, "setp.nan.f64 q, a64, b64"); EXACT(f64, "setp.geu.f64 q, a64, b64");
  EXACT(f16, "setp.le.f16 q, a16, b16"); EXACT(f16, "setp.lt.f16x2 p|q, a32, b32"); EXACT(f16, "set.eq.f16x2.f16x2 r32, a32, b32");
  EXACT(f16, "set.gt.u32.f16x2 r32, a32, b32"); EXACT(f32, "set.lt.f32.f32 r32, a32, b32");
  EXACT(i32, "shfl.sync.idx.b32 r32|q, a32, b32, 0x181f, -1"); EXACT(i32, "shfl.sync.up.b32 r32|q, a32, b32, 0x1000, -1");
  EXACT(i32, "shfl.sync.down.b32 r32|q, a32, b32, 0x1f, -1"); EXACT(i32, "shfl.sync.bfly.b32 r32|q, a32, b32, 0x181f, -1");
  EXACT(i32, "vote.sync.ballot.b32 r32, !p, -1"); EXACT(i32, "setp.eq.u32 p, a32, 5; vote.sync.any.pred q, p, -1");
  EXACT(i32, "match.any.sync.b32 r32, a32, -1"); EXACT(i32, "redux.sync.add.s32 r32, a32, -1");
  EXACT(i32, "redux.sync.min.s32 r32, a32, -1"); EXACT(i32, "redux.sync.xor.b32 r32, a32, -1");
}
// clang-format on

int main(int argc, char** argv) {
  if (argc > 1) dump = std::fopen(argv[1], "w");
  integers();
  bits();
  floats();
  conversions();
  comparisons_and_lanes();
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
