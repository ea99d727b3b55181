// Checks the host's own reads and writes, as the hooks in its code report them.
#pragma once

#include "sim/host/hooks.hpp"

namespace lanewise::sim {

class context;

class host_checker final : public host_observer {
 public:
  explicit host_checker(context& state) : state_(state) {}

  void on_access(std::uint64_t address, std::size_t bytes, host_access kind,
                 const void* code) override;
  void on_copy(std::uint64_t target, std::uint64_t source, std::size_t bytes,
               const void* code) override;
  void on_free(std::uint64_t address, std::size_t bytes, const void* code) override;
  void on_new_thread() override;
  void on_release(const void* object) override;
  void on_acquire(const void* object) override;

  // Finds only the races of an access, and the overruns. The context must be locked.
  void check_access(std::uint64_t address, std::size_t bytes, host_access kind, const void* code);

 private:
  template <class Body>
  void observe(Body body);
  [[nodiscard]] bool alone() const;
  void check_bounds(std::uint64_t address, std::size_t bytes, const void* code);

  context& state_;
  unsigned accesses_ = 0;
};

}  // namespace lanewise::sim
