#include "lab/check/kernel_choice.hpp"

#include "lab/check/wording.hpp"
#include "sim/ptx/names.hpp"

#include <algorithm>

namespace lanewise::lab {
namespace {

// The user's own come first, since a library's may be many.
std::string candidates_text(const std::set<std::string>& launched) {
  constexpr std::size_t most_listed = 30;
  std::vector<std::string> kernels(launched.begin(), launched.end());
  std::ranges::stable_sort(kernels, {}, sim::ptx::is_library_kernel);
  std::string text = kernels.empty() ? " none" : ":";
  for (std::size_t shown = 0; shown < std::min(kernels.size(), most_listed); ++shown)
    text += fmt::format("\n  {:.{}}", kernels[shown], longest_kernel_name);
  if (kernels.size() > most_listed)
    text += fmt::format("\n  and {} more", kernels.size() - most_listed);
  return text;
}

}  // namespace

std::size_t count_chosen(const std::vector<std::string>& names,
                         const std::set<std::string>& launched) {
  if (names.empty()) return launched.size();
  const auto is_chosen = [&](const std::string& kernel) {
    return std::ranges::any_of(
        names, [&](const std::string& name) { return sim::ptx::names_kernel(name, kernel); });
  };
  return static_cast<std::size_t>(std::ranges::count_if(launched, is_chosen));
}

std::string why_choice_fails(const std::vector<std::string>& names,
                             const std::set<std::string>& launched) {
  for (const std::string& name : names) {
    if (count_chosen({name}, launched) != 0) continue;
    return fmt::format("--kernel {} matches no kernel that ran. The program launched{}", name,
                       candidates_text(launched));
  }
  return "";
}

}  // namespace lanewise::lab
