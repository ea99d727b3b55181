#pragma once

#include "lab/report/text.hpp"

namespace lanewise::lab {

// For the content of an element, and not for an attribute.
std::string escaped(std::string_view text);

// One self-contained page, with no script. All that is added to it stays text, but for a figure.
class page {
 public:
  explicit page(std::string_view title);

  void add_heading(std::string_view text);
  void add_paragraph(std::string_view text);
  // A paragraph that stands out.
  void add_statement(std::string_view text);
  void add_preformatted(std::string_view text);
  // Any text within `svg` must have been `escaped`.
  void add_figure(std::string_view svg, std::string_view caption);
  void add_table(const cells& table);
  // Each row's figures, samples and interval; or its counts, or its fault.
  void add_result(const trial_result& result);
  void add_source(const std::string& name, std::string_view text);

  [[nodiscard]] std::string html() const;

 private:
  void add_timings(const trial_result& result);

  std::string title_;
  std::string body_;
};

}  // namespace lanewise::lab
