#include "lab/report/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace lanewise::lab {
namespace {

constexpr double margin = 0.06;
constexpr double least_log_range = 0.02;

std::string svg(const std::string& shapes) { return fmt::format("<svg>{}</svg>", shapes); }

std::string upright(const char* style, double position) {
  return fmt::format(R"(<line class="{0}" x1="{1:.2f}%" x2="{1:.2f}%" y2="100%"/>)", style,
                     position);
}

std::string band(const char* style, double from, double to, int height_percent) {
  return fmt::format(R"(<rect class="{}" x="{:.2f}%" width="{:.2f}%" y="{}%" height="{}%"/>)",
                     style, from, to - from, (100 - height_percent) / 2, height_percent);
}

}  // namespace

axis::axis(std::span<const double> values) {
  const auto [low, high] = std::ranges::minmax(values);
  const double room = margin * std::log(high / low) + least_log_range / 2;
  log_low_ = std::log(low) - room;
  log_high_ = std::log(high) + room;
}

double axis::position(double value) const {
  return 100 * std::clamp((std::log(value) - log_low_) / (log_high_ - log_low_), 0.0, 1.0);
}

std::string axis::samples_plot(std::span<const double> samples) const {
  std::string shapes;
  // Steps of the golden ratio spread equal samples evenly up and down.
  for (double height = 0; const double sample : samples) {
    height = std::fmod(height + std::numbers::phi, 1.0);
    shapes += fmt::format(R"(<circle cx="{:.2f}%" cy="{:.0f}%" r="2"/>)", position(sample),
                          15 + 70 * height);
  }
  return svg(shapes + upright("median", position(median({samples.begin(), samples.end()}))));
}

std::string axis::interval_plot(const speedup& gain) const {
  return svg(band("same", position(1 / least_real_speedup), position(least_real_speedup), 100) +
             upright("one", position(1)) +
             band("interval", position(gain.low), position(gain.high), 36) +
             upright("median", position(gain.estimate)));
}

std::string axis::labels(const std::function<std::string(double)>& text_of) const {
  std::string shapes;
  for (const auto& [percent, anchor] :
       {std::pair(0, "start"), std::pair(50, "middle"), std::pair(100, "end")}) {
    shapes += fmt::format(R"(<text x="{}%" y="70%" text-anchor="{}">{}</text>)", percent, anchor,
                          text_of(std::exp(std::lerp(log_low_, log_high_, percent / 100.0))));
  }
  return svg(shapes);
}

}  // namespace lanewise::lab
