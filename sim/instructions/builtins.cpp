// The functions that the driver would supply: printf, malloc, free and assert.
#include "sim/exec/memory_port.hpp"
#include "sim/failure.hpp"
#include "sim/instructions/opcodes.hpp"

#include <fmt/format.h>
#include <fmt/printf.h>

namespace lanewise::sim {
namespace {

constexpr std::size_t longest_string = 1 << 16;
constexpr std::uint64_t heap_alignment = 16;

class caller {
 public:
  caller(const step& now, unsigned lane) : now_(now), lane_(lane) {}

  [[nodiscard]] std::uint64_t argument(std::size_t index) const {
    if (index >= now_.code.in.size())
      throw cannot_simulate("a built-in function is called with too few arguments");
    return now_.read(now_.code.in[index]).values[lane_];
  }

  [[nodiscard]] std::string string_at(std::uint64_t address) const {
    std::string text;
    while (text.size() < longest_string) {
      const auto character = static_cast<char>(load(address++, 1));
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
  // Zero if it is at fault.
  [[nodiscard]] std::uint64_t load(std::uint64_t address, unsigned bytes) const {
    const memory_request wanted(lane_, address, {access_kind::read}, bytes);
    memory_port port(now_, wanted);
    if (!port.next_run()) return 0;
    port.observe();
    const tracked_value item = port.read(lane_, 0, bytes);
    if (item.undefined.mask != 0) now_.report_use(item.undefined.origin, lane_, "is printed");
    return item.value;
  }

  std::uint64_t take(unsigned bytes) {
    next_argument_ = (next_argument_ + bytes - 1) / bytes * bytes + bytes;
    ++arguments_taken_;
    return load(next_argument_ - bytes, bytes);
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

std::uint64_t heap_bytes_for(std::uint64_t bytes) { return rounded_up(bytes, heap_alignment); }

// On an H100, the largest block that fits the default heap is this much smaller than it.
constexpr std::uint64_t heap_overhead_bytes = 698 << 10;

std::uint64_t allocate_block(const step& now, unsigned lane) {
  device& gpu = now.gpu();
  const std::uint64_t bytes = caller(now, lane).argument(0);
  gpu.heap_is_fixed = true;
  const std::uint64_t room = gpu.heap_limit - heap_overhead_bytes - gpu.heap_used;
  if (bytes > room) {
    now.note("malloc() returns null here: the heap is full; see cudaLimitMallocHeapSize");
    return 0;
  }
  const storage* block =
      gpu.memory.allocate(memory_kind::heap, {"a block from a kernel's malloc()", bytes});
  if (block == nullptr)
    throw cannot_simulate("a kernel's malloc() fills the device; raise --memory");
  gpu.heap_used += heap_bytes_for(bytes);
  return block->address;
}

std::uint64_t free_block(const step& now, unsigned lane) {
  const std::uint64_t address = caller(now, lane).argument(0);
  if (address == 0) return 0;
  storage* block = now.gpu().memory.near(address);
  if (block != nullptr && block->kind == memory_kind::heap && block->address == address &&
      !block->freed) {
    std::erase_if(now.self.pages_with_history,
                  [=](const auto& page) { return page.first == block; });
    now.self.written.erase(block);
    now.self.last_allocation = nullptr;
    now.gpu().heap_used -= heap_bytes_for(block->size);
    now.gpu().memory.free(*block, {});
    return 0;
  }
  const bool twice = block != nullptr && block->freed;
  now.report(twice ? finding_kind::use_after_free : finding_kind::out_of_bounds, lane, 0, [&] {
    return finding{twice ? "free() of memory that has been freed"
                         : "free() of a pointer that malloc() did not return",
                   {{"here", now.site()}}};
  });
  return 0;
}

std::uint64_t print(const step& now, unsigned lane) { return caller(now, lane).print(); }

std::uint64_t fail_assertion(const step& now, unsigned lane) {
  const caller from(now, lane);
  const std::string condition = from.string_at(from.argument(0));
  now.report(finding_kind::assertion, lane, 0, [&] {
    return finding{fmt::format("the assertion `{}` fails", condition), {{"here", now.site()}}};
  });
  throw launch_aborted{grid_state::assertion_failed};
}

template <auto Function>
void call_in_each_lane(const step& now) {
  for (const unsigned lane : lanes_in(now.lanes)) {
    const std::uint64_t result = Function(now, lane);
    if (!now.code.out.empty()) now.set(now.code.out[0], lane, {result});
  }
}

}  // namespace

handler builtin_named(std::string_view name) {
  if (name == "vprintf") return call_in_each_lane<print>;
  if (name == "malloc") return call_in_each_lane<allocate_block>;
  if (name == "free") return call_in_each_lane<free_block>;
  return name == "__assertfail" ? call_in_each_lane<fail_assertion> : handler();
}

}  // namespace lanewise::sim
