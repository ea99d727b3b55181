#include "lab/engine/statistics.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <random>

namespace lanewise::lab {
namespace {

// Times as a GPU gives them: a little noise, a slow drift that both share, and rare large spikes.
class noisy_pair {
 public:
  noisy_pair(unsigned seed, double true_speedup, double noise)
      : random_(seed), true_speedup_(true_speedup), noise_(0, noise) {}

  speedup add_round() {
    const double drift = 1 + 0.2 * std::sin(static_cast<double>(baseline_.size()) / 10);
    baseline_.push_back(drift * disturbed(100));
    candidate_.push_back(drift * disturbed(100 / true_speedup_));
    return speedup_of(baseline_, candidate_);
  }

  verdict sample_until_clear() {
    verdict judged = verdict::inconclusive;
    for (int round = 0; round < 400 && judged == verdict::inconclusive; ++round) {
      judged = add_round().judged();
    }
    return judged;
  }

 private:
  double disturbed(double time) { return time * noise_(random_) * (random_() % 30 == 0 ? 3 : 1); }

  std::mt19937 random_;
  double true_speedup_;
  std::lognormal_distribution<double> noise_;
  std::vector<double> baseline_;
  std::vector<double> candidate_;
};

speedup speedup_from_ratios_1_to(std::size_t rounds) {
  std::vector<double> baseline(rounds);
  std::iota(baseline.rbegin(), baseline.rend(), 1);
  return speedup_of(baseline, std::vector<double>(rounds, 1));
}

TEST(Statistics, Median) {
  EXPECT_EQ(median({7}), 7);
  EXPECT_EQ(median({9, 1, 4}), 4);
  EXPECT_EQ(median({9, 1, 4, 2}), 3);
}

TEST(Statistics, VerdictsNeedTheWholeInterval) {
  EXPECT_EQ((speedup{1.10, 1.04, 1.20}).judged(), verdict::faster);
  EXPECT_EQ((speedup{1.10, 1.03, 1.20}).judged(), verdict::inconclusive);
  EXPECT_EQ((speedup{0.90, 0.80, 0.97}).judged(), verdict::slower);
  EXPECT_EQ((speedup{0.90, 0.80, 0.98}).judged(), verdict::inconclusive);
  EXPECT_EQ((speedup{1.02, 1.01, 1.03}).judged(), verdict::same);
  EXPECT_EQ((speedup{1.00, 0.90, 1.10}).judged(), verdict::inconclusive);
}

// 2^n / ((n + 1) C(n, k)) reaches 100 for k = 0 from n = 11; at n = 20, for k up to 2.
TEST(Statistics, IntervalsAreTheseOrderStatistics) {
  EXPECT_TRUE(std::isinf(speedup_from_ratios_1_to(10).high));
  EXPECT_EQ(speedup_from_ratios_1_to(11).low, 1);
  EXPECT_EQ(speedup_from_ratios_1_to(11).high, 11);
  EXPECT_EQ(speedup_from_ratios_1_to(20).low, 3);
  EXPECT_EQ(speedup_from_ratios_1_to(20).estimate, 10.5);
  EXPECT_EQ(speedup_from_ratios_1_to(20).high, 18);
}

TEST(Statistics, TheIntervalHoldsThoughItIsLookedAtAfterEveryRound) {
  constexpr unsigned experiments = 500;
  int ever_missed = 0;
  for (unsigned seed = 0; seed < experiments; ++seed) {
    noisy_pair pair(seed, 1.5, 0.05);
    bool missed = false;
    for (int round = 0; round < 100; ++round) {
      const speedup gain = pair.add_round();
      missed = missed || gain.low > 1.5 || gain.high < 1.5;
    }
    ever_missed += missed ? 1 : 0;
  }
  EXPECT_LE(ever_missed, (1 - confidence) * experiments);
}

TEST(Statistics, FindsFivePercentAndInventsNothing) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    EXPECT_EQ(noisy_pair(seed, 1, 0.01).sample_until_clear(), verdict::same);
    EXPECT_EQ(noisy_pair(seed, 1.05, 0.01).sample_until_clear(), verdict::faster);
    EXPECT_EQ(noisy_pair(seed, 1 / 1.05, 0.01).sample_until_clear(), verdict::slower);
  }
}

}  // namespace
}  // namespace lanewise::lab
