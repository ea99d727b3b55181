#include "sim/host/objects.hpp"

#include "debug/variables.hpp"
#include "sim/library_path.hpp"

#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <map>

namespace lanewise::sim {
namespace {

// What was slow to learn. It holds until a library is unloaded.
struct object_cache {
  std::uint64_t unloaded_libraries = 0;
  std::map<std::uint64_t, host_object> statics_by_end;
  std::map<std::uint64_t, std::vector<debug::local_variable>> locals_by_code;
  std::map<const void*, bool> is_own_code;
};

// Never destroyed: the program may copy while static destructors run.
object_cache& current_cache() {
  static auto& cache = *new object_cache;
  const auto check_unloads = [](dl_phdr_info* loaded, std::size_t, void*) {
    if (loaded->dlpi_subs != cache.unloaded_libraries) cache = {loaded->dlpi_subs, {}, {}, {}};
    return 1;
  };
  dl_iterate_phdr(check_unloads, nullptr);
  return cache;
}

// The call lies just before the address that it returns to.
std::optional<debug::address> call_before(std::uint64_t return_address) {
  return debug::address_of(reinterpret_cast<const void*>(return_address - 1));
}

// As opposed to code from the headers of a library, such as std::vector's.
bool is_own_code(const void* return_address) {
  const auto [known, is_new] = current_cache().is_own_code.try_emplace(return_address, false);
  if (!is_new) return known->second;
  if (const auto code = call_before(reinterpret_cast<std::uintptr_t>(return_address))) {
    known->second = std::ranges::any_of(
        debug::calls_at(*code), [](const debug::call& one) { return !is_library_path(one.file); });
  }
  return known->second;
}

host_object heap_object(const heap_block& block) {
  host_object object{block.address, block.bytes, "a block of the host's heap", block.allocated_by};
  if (block.callers == nullptr) return object;
  const auto own = std::ranges::find_if(*block.callers, is_own_code);
  if (own != block.callers->end()) object.allocated_by = *own;
  return object;
}

std::optional<host_object> static_object_at(std::uint64_t address) {
  auto& statics = current_cache().statics_by_end;
  const auto known = statics.upper_bound(address);
  if (known != statics.end() && known->second.address <= address) return known->second;
  const auto in_file = debug::address_of(reinterpret_cast<const void*>(address));
  const auto variable = in_file ? debug::static_variable_at(*in_file) : std::nullopt;
  if (!variable) return std::nullopt;
  const std::uint64_t first = address - (in_file->offset - variable->offset);
  return statics[first + variable->bytes] = {first, variable->bytes,
                                             "the host's variable `" + variable->name + '`'};
}

struct stack_frame {
  std::uint64_t return_address = 0;  // in the frame's function
  std::uint64_t base = 0;            // the canonical frame address, just above its variables
};

std::optional<stack_frame> frame_holding(std::uint64_t address) {
  struct search {
    std::uint64_t address;
    stack_frame frame = {};
  } state{address};
  // Each step gives the code of one frame, and the base of the frame that it called.
  const auto visit = [](_Unwind_Context* context, void* shared) {
    auto& [wanted, frame] = *static_cast<search*>(shared);
    frame.base = _Unwind_GetCFA(context);
    if (wanted < frame.base) return _URC_END_OF_STACK;
    frame.return_address = _Unwind_GetIP(context);
    return _URC_NO_REASON;
  };
  _Unwind_Backtrace(visit, &state);
  if (state.frame.return_address == 0 || address >= state.frame.base) return std::nullopt;
  return state.frame;
}

const std::vector<debug::local_variable>& locals_of(const stack_frame& frame) {
  const auto [known, is_new] = current_cache().locals_by_code.try_emplace(frame.return_address);
  if (!is_new) return known->second;
  if (const auto code = call_before(frame.return_address))
    known->second = debug::local_variables_at(*code);
  return known->second;
}

std::optional<host_object> local_object_at(std::uint64_t address) {
  const std::optional<stack_frame> frame = frame_holding(address);
  if (!frame) return std::nullopt;
  for (const debug::local_variable& variable : locals_of(*frame)) {
    const std::uint64_t first = frame->base + static_cast<std::uint64_t>(variable.offset);
    if (address - first >= variable.bytes) continue;
    const std::string kind = variable.is_array ? "array" : "variable";
    return host_object{first, variable.bytes, "the host's " + kind + " `" + variable.name + '`'};
  }
  return std::nullopt;
}

}  // namespace

std::optional<host_object> host_object_at(std::uint64_t address, const host_hooks* hooks) {
  if (const auto block = hooks != nullptr ? hooks->heap_block_at(address) : std::nullopt)
    return heap_object(*block);
  if (auto variable = static_object_at(address)) return variable;
  return local_object_at(address);
}

}  // namespace lanewise::sim
