#include "sim/exec/access_faults.hpp"

#include <fmt/format.h>

namespace lanewise::sim {
namespace {

const char* name_of(access_kind kind) {
  return std::array{"read", "write", "atomic read", "atomic update",
                    "compare-and-swap"}[static_cast<std::size_t>(kind)];
}

std::string subject_of(const attempt& made) {
  return fmt::format("{} of {} {}", name_of(made.kind), made.bytes,
                     made.bytes == 1 ? "byte" : "bytes");
}

std::int64_t offset_in(const storage& buffer, const attempt& made) {
  return static_cast<std::int64_t>(made.address - buffer.address);
}

finding describe(const attempt& made, const storage* buffer, const std::string& where) {
  return {subject_of(made) + " " + where,
          {{name_of(made.kind), made.now.site()}},
          buffer != nullptr ? buffer->label : nullptr};
}

void report(const attempt& made, finding_kind kind, const storage* buffer, const auto& where) {
  made.now.report(kind, made.lane, 0, [&] { return describe(made, buffer, where()); });
}

std::string nowhere(const attempt& made) {
  constexpr std::uint64_t null_page_bytes = std::uint64_t{1} << 24;
  if (made.address < null_page_bytes)
    return fmt::format("through a null pointer, at offset {}", made.address);
  switch (static_cast<window>(made.address >> window_shift)) {
    case window::shared: return "far outside every shared array";
    case window::parameters: return "in or past the kernel's parameters, which are read-only";
    case window::global:
      if (!made.now.gpu().memory.in_device_range(made.address))
        return "at an address that is not the GPU's: pageable host memory, or a wild pointer";
      [[fallthrough]];
    default: return "far outside every allocation";
  }
}

}  // namespace

void report_outside(const attempt& made, const storage* nearest) {
  if (nearest == nullptr)
    return report(made, finding_kind::out_of_bounds, nullptr, [&] { return nowhere(made); });
  report(made, nearest->freed ? finding_kind::use_after_free : finding_kind::out_of_bounds, nearest,
         [&] {
           const std::string state = nearest->freed ? "has been freed"
                                     : nearest->holds(made.address, made.bytes)
                                         ? "is constant"
                                         : fmt::format("holds {} bytes", nearest->size);
           return fmt::format("at offset {} of {}, which {}", offset_in(*nearest, made),
                              nearest->label->name, state);
         });
}

void report_outside_stack(const attempt& made, const stack_object* nearest, std::int64_t offset) {
  report(made, finding_kind::out_of_bounds, nullptr, [&] {
    if (nearest == nullptr)
      return std::string("in the local variables of a function that has returned");
    return fmt::format("at offset {} of a local variable, which holds {} bytes", offset,
                       nearest->bytes);
  });
}

void report_misaligned(const attempt& made, const storage* buffer) {
  const step& now = made.now;
  const bool is_guess = made.bytes == now.code.memory.split_vector_bytes;
  now.report(finding_kind::misaligned, made.lane, is_guess ? now.site() : 0, [&] {
    const std::string where =
        buffer != nullptr
            ? fmt::format("offset {} of {}", offset_in(*buffer, made), buffer->label->name)
            : "a local address";
    finding found = describe(
        made, buffer, fmt::format("at {}, which is not a multiple of {}", where, made.bytes));
    if (is_guess) found.if_vector_bytes = made.bytes;
    return found;
  });
}

void report_race(const attempt& made, const storage& buffer, const past_access& rival) {
  const step& now = made.now;
  // CUB's and Thrust's own kernels take liberties that their authors have reasoned about.
  const auto is_library = [&](site_id site) {
    return site != 0 && now.gpu().sites[site].in_library;
  };
  if (now.code.in_library &&
      (now.site() == 0 || (is_library(now.site()) && is_library(rival.site))))
    return;
  now.report(finding_kind::race, made.lane, rival.site, [&] {
    const unsigned thread = now.thread(made.lane);
    const char* between = rival.when.block != now.in_block.index ? "two blocks"
                          : rival.when.thread / warp_size != thread / warp_size
                              ? "two warps of a block"
                              : "two lanes of a warp";
    const auto by = [&](access_kind kind, std::uint64_t block, unsigned who) {
      return fmt::format("{} by {}", name_of(kind), to_string(now.name_of(block, who)));
    };
    return finding{fmt::format("{} access offset {} of {}, and nothing orders them", between,
                               offset_in(buffer, made), buffer.label->name),
                   {{by(made.kind, now.in_block.index, thread), now.site()},
                    {by(rival.kind, rival.when.block, rival.when.thread), rival.site}},
                   buffer.label};
  });
}

}  // namespace lanewise::sim
