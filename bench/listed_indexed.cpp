// The cases of scatters, bags and segments of rows, and their targets.
#include "bench/listed.hpp"
#include "bench/patterns.hpp"

#include <fmt/format.h>

namespace lanewise::bench {
namespace {

// Makes the lists. The CPU's cases are smaller, and have other targets.
class indexed_lists {
 public:
  explicit indexed_lists(lab::processor runs_on)
      : on_cpu_(runs_on == lab::processor::cpu), shrink_(on_cpu_ ? 4 : 0) {}

  [[nodiscard]] std::vector<race> scatters() const {
    std::vector<race> races;
    const int power = 26 - shrink_;
    const auto adding = [](item_type type) {
      return [=](const row_picks& picks) { return scattering(merge::add, type, picks); };
    };
    for (const auto& [slots, leads] : {std::pair{8, leads_of(15, 20)},
                                       {20 - shrink_, leads_of(0.6, 3)},
                                       {power, leads_of(1.5, 3)}}) {
      add_laws(races, fmt::format("add 2^{} floats into 2^{}", power, slots), leads,
               {two_to(power), two_to(slots), 1}, adding(floats));
    }
    const auto add_rows = [&](item_type type, std::int64_t width, const by_law& leads) {
      add_laws(races,
               fmt::format("add 2^{} {} in rows of {}", power + 1,
                           type == floats ? "floats" : "bfloat16", width),
               leads, four_rows_a_slot(width), adding(type));
    };
    add_rows(floats, 16, leads_of(0.9, 2));
    add_rows(floats, 128, leads_of(1.15, 1.4));
    add_rows(floats, 1024, leads_of(1.2, 1.4));
    add_rows(brain_floats, 128, leads_of(1.7, 3.5));
    add_rows(brain_floats, 1024, leads_of(1.8, 4));
    races.push_back({fmt::format("scatter a permutation of 2^{}", power), goal_for({1.8}, 1), [=] {
                       const picks_size size{two_to(power), two_to(power), 1};
                       return scattering(merge::assign, floats, size.in(order::shuffled));
                     }});
    const target near_ceiling{.share_of_ceiling = 0.8};
    for (const auto& [bins, leads] :
         {std::pair{8, by_law{near_ceiling, near_ceiling}}, {16, leads_of(2, 4)}}) {
      add_laws(races, fmt::format("bincount of 2^{} into 2^{}", power, bins), leads,
               {two_to(power), two_to(bins), 1}, counting);
    }
    return races;
  }

  [[nodiscard]] std::vector<race> bags_and_gradients() const {
    std::vector<race> races;
    const int power = 28 - shrink_;
    const auto add = [&](const char* what, std::int64_t width, const by_law& leads,
                         const maker& make) {
      add_laws(races, fmt::format("{}, 2^{} floats in rows of {}", what, power, width), leads,
               {two_to(power) / width, two_to(20 - shrink_), width}, make);
    };
    const auto offsets_of = [](const row_picks& picks) {
      return offsets_with(lengths::geometric, 20, std::ssize(picks.indices));
    };
    const auto sums = [=](const row_picks& picks) {
      return bags(pooling::sum, floats, picks, offsets_of(picks));
    };
    add("bag sums", 64, leads_of(1.8, 1.8), sums);
    add("bag sums", 128, leads_of(1.7, 1.8), sums);
    add("gradient of bags", 128, leads_of(3, 3),
        [=](const row_picks& picks) { return bag_gradient(picks, offsets_of(picks)); });
    add("gradient of an embedding", 128, leads_of(3, 3), embedding_gradient);
    return races;
  }

  [[nodiscard]] std::vector<race> segments() const {
    std::vector<race> races;
    const std::int64_t items = two_to(27 - shrink_);
    for (const std::int64_t width : {8, 32, 128, 1024}) {
      const auto add = [&](const char* what, lengths how, std::int64_t mean) {
        races.push_back({fmt::format("segments of rows of {}, {}", width, what),
                         goal_for({.share_of_ceiling = 0.8}, width), [=] {
                           return segments_of_rows(pooling::sum, floats, width,
                                                   offsets_with(how, mean, items / width), longs);
                         }});
      };
      add("lengths 0 to 8", lengths::uniform, 4);
      add("length 4096", lengths::equal, 4096);
      add("power law, mean 23", lengths::power_law, 23);
    }
    const auto add_narrow = [&](item_type type, std::int64_t mean, item_type offset_type) {
      races.push_back(
          {fmt::format("segment minima of {}, power law, mean {}", type_name(type), mean),
           goal_for({.share_of_ceiling = 0.7}, 1), [=] {
             return segment_reduction(fold::min, type,
                                      offsets_with(lengths::power_law, mean, items), offset_type);
           }});
    };
    add_narrow(bytes, 9, ints);
    add_narrow(brain_floats, 4, longs);
    return races;
  }

  [[nodiscard]] std::vector<race> costs_of_rounding() const {
    std::vector<race> races;
    const auto add = [&](const std::string& where, picks_size size, order how) {
      races.push_back({"add every exponent, " + where, within(3, "ordinary items"),
                       [=] { return scattering_every_exponent(size.in(how)); }});
      races.push_back({"add every exponent and cancel, " + where, within(3, "ordinary items"),
                       [=] { return scattering_with_cancellation(size.in(how)); }});
      // Three times as long for each byte of values and indices.
      const auto width = static_cast<double>(size.width);
      races.push_back({"add doubles, " + where,
                       within(3 * (8 * width + 8) / (4 * width + 8), "floats"),
                       [=] { return scattering_doubles(size.in(how)); }});
    };
    const int power = 26 - shrink_;
    for (const int slots : {8, 20 - shrink_})
      add(fmt::format("2^{} into 2^{}, uniform", power, slots), {two_to(power), two_to(slots), 1},
          order::random);
    for (const auto& [law, how] : laws)
      add(fmt::format("2^{} in rows of 128, {}", power + 1, law), four_rows_a_slot(128), how);
    for (const std::int64_t columns : {1'000'000, on_cpu_ ? 4'000'000 : 16'000'000}) {
      races.push_back({fmt::format("exact_sum of [8, {}] down axis 0", columns),
                       within(3, "plain sum"), [=] { return exact_column_sums(8, columns); }});
    }
    return races;
  }

 private:
  static constexpr item_type brain_floats = detail::item_type_of<bfloat16>;
  static constexpr std::array laws{std::pair{"uniform", order::random},
                                   std::pair{"Zipf", order::skewed}};

  using by_law = std::array<target, laws.size()>;
  using maker = std::function<contest(const row_picks&)>;

  static by_law leads_of(double uniform, double zipf) { return {target{uniform}, target{zipf}}; }

  struct picks_size {
    std::int64_t count;
    std::int64_t rows;
    std::int64_t width;

    [[nodiscard]] row_picks in(order how) const {
      return {indices_in(how, count, rows), rows, width};
    }
  };

  [[nodiscard]] picks_size four_rows_a_slot(std::int64_t width) const {
    const std::int64_t count = two_to(27 - shrink_) / width;
    return {count, count / 4, width};
  }

  // On the CPU, rows of 16 or more must never be behind.
  [[nodiscard]] target goal_for(const target& on_gpu, std::int64_t width) const {
    if (!on_cpu_) return on_gpu;
    return {width >= 16 ? 1.0 : 0};
  }

  void add_laws(std::vector<race>& races, const std::string& name, const by_law& leads,
                picks_size size, const maker& make) const {
    for (std::size_t i = 0; i < laws.size(); ++i) {
      races.push_back({fmt::format("{}, {}", name, laws[i].first), goal_for(leads[i], size.width),
                       [=] { return make(size.in(laws[i].second)); }});
    }
  }

  bool on_cpu_;
  int shrink_;  // as a power of two
};

}  // namespace

std::vector<group> indexed_groups(lab::processor runs_on, int threads) {
  const indexed_lists lists(runs_on);
  return {{"scatters", lists.scatters(), true, runs_on, threads, rounds::few_after_heat},
          {"bags", lists.bags_and_gradients(), true, runs_on, threads, rounds::few_after_heat},
          {"rows", lists.segments(), true, runs_on, threads, rounds::few_after_heat},
          {"rounding", lists.costs_of_rounding(), true, runs_on, threads, rounds::few}};
}

}  // namespace lanewise::bench
