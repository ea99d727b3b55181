// Small SVG plots, one to a row of a table, that share an axis.
#pragma once

#include "lab/engine/statistics.hpp"

#include <functional>
#include <string>

namespace lanewise::lab {

// Logarithmic, and a little wider than the values that it is given.
class axis {
 public:
  explicit axis(std::span<const double> values);

  // Each sample is a dot, and the median a line.
  [[nodiscard]] std::string samples_plot(std::span<const double> samples) const;
  // Over the band within which two times count as the same.
  [[nodiscard]] std::string interval_plot(const speedup& gain) const;
  [[nodiscard]] std::string labels(const std::function<std::string(double)>& text_of) const;

 private:
  // In percent of the width. A value beyond the axis lies on its edge.
  [[nodiscard]] double position(double value) const;

  double log_low_;
  double log_high_;
};

}  // namespace lanewise::lab
