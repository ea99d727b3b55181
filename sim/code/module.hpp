#pragma once

#include "sim/code/instruction.hpp"
#include "sim/device.hpp"

#include <unordered_map>

namespace lanewise::sim {

class module;

// A kernel with all that it can call decoded.
struct kernel {
  const module* parent;
  const function* entry;
  std::string name;  // as c++filt prints it, without the return type or parameters
  std::vector<std::uint64_t> parameter_offsets;
  std::uint64_t parameter_bytes = 0;
  std::set<std::uint64_t> shared_slots = {};
  std::uint64_t static_shared_bytes = 0;
  bool blocks_run_in_order = false;
};

std::vector<std::uint64_t> parameter_offsets(const ptx::function& one);  // and then the end

// One PTX file, loaded: its variables have memory, and its functions are decoded once, when needed.
class module {
 public:
  module(device& host, std::string text);
  module(const module&) = delete;
  module& operator=(const module&) = delete;

  [[nodiscard]] const ptx::module& source() const { return source_; }
  [[nodiscard]] device& host() const { return host_; }
  kernel& link(std::string_view kernel_name);
  // Null if there is none.
  [[nodiscard]] storage* variable(std::string_view name) const;
  [[nodiscard]] const function* function_at(std::uint64_t address) const;
  [[nodiscard]] const std::shared_ptr<buffer_label>& shared_array(std::uint64_t slot) const {
    return shared_arrays_[slot];
  }

  // For the decoder.
  [[nodiscard]] const ptx::variable* declared(std::string_view name) const;
  function* defined_function(std::string_view name);
  std::uint64_t address_of(function& taken);
  std::uint64_t shared_slot(const ptx::variable& array);
  const warp_register* constant(std::uint64_t value);
  site_id site_at(const ptx::position& at);

 private:
  void initialize(const ptx::variable& declaration);
  std::uint64_t initial_value(const ptx::operand& item, ptx::type element);

  device& host_;
  std::string text_;
  ptx::module source_;
  std::map<std::string_view, const ptx::variable*> declared_;
  std::map<std::string_view, storage*> variables_;
  std::map<std::string_view, function> functions_;
  std::map<std::string_view, kernel> kernels_;
  std::vector<function*> address_taken_;
  std::map<const char*, std::uint64_t> shared_slots_;  // by where the name is declared
  std::vector<std::shared_ptr<buffer_label>> shared_arrays_;
  std::unordered_map<std::uint64_t, warp_register> constants_;
};

}  // namespace lanewise::sim
