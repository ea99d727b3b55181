// Defines functions under the names that the compiler or another library gave them.
#pragma once

#include <atomic>

namespace lanewise::sim::host {

// The definition that the program would call without us, or null. `version` is preferred, if given.
void* find_next(const char* name, const char* version) noexcept;

inline constinit thread_local bool is_finding_next = false;

template <class Function, auto Find = find_next>
class next_function {
 public:
  constexpr explicit next_function(const char* name, const char* version = nullptr) noexcept
      : name_(name), version_(version) {}

  template <class... Arguments>
  auto operator()(Arguments... arguments) {
    if (!is_found()) [[unlikely]]
      find();
    return found_.load(std::memory_order_relaxed)(arguments...);
  }

  bool find() noexcept {
    found_ = reinterpret_cast<Function*>(Find(name_, version_));
    return is_found();
  }

  [[nodiscard]] bool is_found() const { return found_.load(std::memory_order_relaxed) != nullptr; }

 private:
  const char* name_;
  const char* version_;
  std::atomic<Function*> found_ = nullptr;
};

}  // namespace lanewise::sim::host

// Starts the definition of a function that is exported as `symbol`. Its name in C++ is another, so
// it need not match a header's declaration to the letter.
#define LANEWISE_EXPORT(symbol, result, name, ...)                     \
  [[gnu::visibility("default")]] result name(__VA_ARGS__) asm(symbol); \
  result name(__VA_ARGS__)

// The same, for one that hides a library's function, which it can call as `real_NAME`. That is
// found on loading, because dlsym is not safe in a signal handler; or on first use, if that is
// sooner.
#define LANEWISE_INTERPOSE_SYMBOL(symbol, version, result, name, ...)        \
  constinit next_function<result(__VA_ARGS__)> real_##name{symbol, version}; \
  [[maybe_unused]] const bool has_##name = real_##name.find();               \
  LANEWISE_EXPORT(symbol, result, hook_##name, __VA_ARGS__)

#define LANEWISE_INTERPOSE(result, name, ...) \
  LANEWISE_INTERPOSE_SYMBOL(#name, nullptr, result, name, __VA_ARGS__)

// An entry of ThreadSanitizer's runtime.
#define LANEWISE_TSAN(result, name, ...) \
  LANEWISE_EXPORT("__tsan_" #name, result, tsan_##name, __VA_ARGS__)
