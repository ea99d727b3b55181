// The functions that the driver would supply: printf, malloc, free and assert.
#include "sim/exec/step.hpp"
#include "sim/failure.hpp"

#include <fmt/format.h>
#include <fmt/printf.h>

namespace lanewise::sim {
namespace {

constexpr std::size_t longest_string = 1 << 16;

class caller {
 public:
  caller(const step& now, unsigned lane) : now_(now), lane_(lane) {}

  [[nodiscard]] std::uint64_t argument(std::size_t index) const {
    if (index >= now_.code.arguments.size())
      throw cannot_simulate("a built-in function is called with too few arguments");
    return now_.read(now_.code.arguments[index]).values[lane_];
  }

  [[nodiscard]] std::string string_at(std::uint64_t address) const {
    std::string text;
    while (text.size() < longest_string) {
      const auto character =
          static_cast<char>(load_for_host(now_, lane_, address++, 1).value_or(0));
      if (character == '\0') break;
      text += character;
    }
    return text;
  }

  // Returns how many arguments it took, as CUDA's does.
  std::uint64_t print() {
    const std::string format = string_at(argument(0));
    next_argument_ = argument(1);
    std::string& output = now_.gpu().printed;
    for (std::size_t done = 0; done < format.size();) {
      const std::size_t percent = std::min(format.find('%', done), format.size());
      const std::size_t end = format.find_first_not_of("-+ #0123456789.*hlLzjt", percent + 1);
      output.append(format, done, (end == std::string::npos ? format.size() : percent) - done);
      if (end == std::string::npos) break;
      output += converted(format.substr(percent, end + 1 - percent));
      done = end + 1;
    }
    return arguments_taken_;
  }

 private:
  std::uint64_t take(unsigned bytes) {
    next_argument_ = (next_argument_ + bytes - 1) / bytes * bytes + bytes;
    ++arguments_taken_;
    return load_for_host(now_, lane_, next_argument_ - bytes, bytes).value_or(0);
  }

  std::string converted(std::string specification) {
    const char conversion = specification.back();
    const auto is_one_of = [=](std::string_view set) {
      return set.find(conversion) != std::string_view::npos;
    };
    for (std::size_t star = 0; (star = specification.find('*')) != std::string::npos;) {
      specification.replace(star, 1, std::to_string(static_cast<int>(take(4))));
    }
    try {
      if (is_one_of("fFeEgGaA")) return fmt::sprintf(specification, std::bit_cast<double>(take(8)));
      if (conversion == 's') return fmt::sprintf(specification, string_at(take(8)));
      if (conversion == 'p') return fmt::format("{:#x}", take(8));
      if (!is_one_of("diuoxXc")) return conversion == '%' ? "%" : specification;
      if (specification.find_first_of("lzjt") != std::string::npos)
        return fmt::sprintf(specification, take(8));
      return fmt::sprintf(specification, static_cast<int>(take(4)));
    } catch (const fmt::format_error&) {
      return specification;
    }
  }

  const step& now_;
  unsigned lane_;
  std::uint64_t next_argument_ = 0;
  std::uint64_t arguments_taken_ = 0;
};

void free_block(const step& now, unsigned lane, std::uint64_t address) {
  if (address == 0) return;
  storage* block = now.gpu().memory.near(address);
  if (block != nullptr && block->kind == memory_kind::heap && block->address == address &&
      !block->freed) {
    std::erase_if(now.self.pages_with_history,
                  [=](const auto& page) { return page.first == block; });
    now.self.written.erase(block);
    now.self.last_allocation = nullptr;
    return now.gpu().memory.free(*block, {});
  }
  const bool twice = block != nullptr && block->freed;
  now.report(twice ? finding_kind::use_after_free : finding_kind::out_of_bounds, lane, 0, [&] {
    return finding{twice ? "free() of memory that has been freed"
                         : "free() of a pointer that malloc() did not return",
                   {{"here", now.site()}}};
  });
}

std::uint64_t result_of(const step& now, unsigned lane) {
  caller from(now, lane);
  if (now.code.calls_builtin == builtin::print) return from.print();
  if (now.code.calls_builtin == builtin::free) return free_block(now, lane, from.argument(0)), 0;
  if (now.code.calls_builtin == builtin::allocate) {
    const storage* block = now.gpu().memory.allocate(
        memory_kind::heap, {"a block from a kernel's malloc()", from.argument(0)});
    return block != nullptr ? block->address : 0;
  }
  now.report(finding_kind::assertion, lane, 0, [&] {
    return finding{fmt::format("the assertion `{}` fails", from.string_at(from.argument(0))),
                   {{"here", now.site()}}};
  });
  throw launch_aborted{launch_end::assertion_failed};
}

}  // namespace

void call_builtin(const step& now) {
  for (const unsigned lane : lanes_in(now.lanes)) {
    const std::uint64_t result = result_of(now, lane);
    if (!now.code.results.empty()) now.write(now.code.results[0])[lane] = result;
  }
}

}  // namespace lanewise::sim
