#include "tests/host/recorder.hpp"

#include <dlfcn.h>
#include <sys/mman.h>

#include <atomic>
#include <cerrno>
#include <map>
#include <mutex>
#include <utility>

namespace lanewise::sim {
namespace {

using vector_clock = std::array<unsigned, 256>;

void merge_into(vector_clock& into, const vector_clock& from) {
  for (std::size_t i = 0; i < into.size(); ++i) into[i] = std::max(into[i], from[i]);
}

class recorder final : public host_observer {
 public:
  void on_access(std::uint64_t address, std::size_t bytes, host_access kind,
                 const void* code) override {
    constexpr std::array names{"read",        "write",        "volatile_read", "volatile_write",
                               "atomic_read", "atomic_write", "atomic_update", "copy_source"};
    const std::scoped_lock held(mutex);
    record(names.at(static_cast<std::size_t>(kind)), address, bytes, code);
    if (kind != host_access::read && kind != host_access::write) return;
    const std::size_t self = this_thread();
    if (clocks_[self][writer_] < write_time) has_raced = true;
    if (kind == host_access::read) return;
    writer_ = self;
    write_time = clocks_[self][self];
  }

  void on_copy(std::uint64_t target, std::uint64_t source, std::size_t bytes,
               const void* code) override {
    const std::scoped_lock held(mutex);
    record("copy " + offset_of(source) + " to", target, bytes, code);
  }

  void on_free(std::uint64_t address, std::size_t bytes, const void* code) override {
    const std::scoped_lock held(mutex);
    record("free", address, bytes, code);
  }

  void on_new_thread() override { has_threads_ = true; }

  void on_release(const void* object) override {
    const std::scoped_lock held(mutex);
    if (!has_threads_) std::abort();
    const std::size_t self = this_thread();
    merge_into(released_[object], clocks_[self]);
    ++clocks_[self][self];
  }

  void on_acquire(const void* object) override {
    const std::scoped_lock held(mutex);
    if (!has_threads_) std::abort();
    merge_into(clocks_[this_thread()], released_[object]);
  }

  std::mutex mutex;
  std::uint64_t origin = 0;
  std::vector<std::string> events;
  const void* last_code = nullptr;
  bool has_raced = false;
  unsigned write_time = 0;

 private:
  [[nodiscard]] std::string offset_of(std::uint64_t address) const {
    return std::to_string(static_cast<std::int64_t>(address - origin));
  }

  void record(const std::string& what, std::uint64_t address, std::size_t bytes, const void* code) {
    events.push_back(what + ' ' + offset_of(address) + '+' + std::to_string(bytes));
    last_code = code;
    errno = EDOM;  // which the program must not see
  }

  std::size_t this_thread() {
    thread_local const std::size_t number = [this] {
      clocks_.at(thread_count_)[thread_count_] = 1;
      return thread_count_++;
    }();
    return number;
  }

  std::atomic<bool> has_threads_ = false;
  std::size_t thread_count_ = 0;
  std::size_t writer_ = 0;
  std::array<vector_clock, vector_clock{}.size()> clocks_{};
  std::map<const void*, vector_clock> released_;
};

// Never destroyed, since hooks go on through the program's exit.
recorder& the_recorder() {
  static auto& one = *new recorder;
  return one;
}

template <class Action>
auto with_recorder(Action action) {
  const bool was_muted = hooks().set_muted(true);
  std::unique_lock held(the_recorder().mutex);
  auto result = action(the_recorder());
  held.unlock();
  hooks().set_muted(was_muted);
  return result;
}

}  // namespace

host_hooks& hooks() {
  return *reinterpret_cast<host_hooks_function*>(dlsym(RTLD_DEFAULT, host_hooks_symbol))();
}

void observed_test::SetUp() {
  void* pages =
      mmap(nullptr, 3 * page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  page = static_cast<char*>(pages) + page_bytes;
  with_recorder([this](recorder& one) {
    one.events.clear();
    one.has_raced = false;
    one.write_time = 0;
    return one.origin = address_of(page);
  });
  hooks().attach(the_recorder());
  hooks().set_watched(address_of(page), page_bytes, true);
}

void observed_test::TearDown() {
  hooks().set_watched(address_of(page), page_bytes, false);
  munmap(page - page_bytes, 3 * page_bytes);
}

std::vector<std::string> observed_test::take_events() {
  return with_recorder([](recorder& one) { return std::exchange(one.events, {}); });
}

const void* observed_test::last_code() {
  return with_recorder([](recorder& one) { return one.last_code; });
}

bool observed_test::has_raced() {
  return with_recorder([](recorder& one) { return one.has_raced; });
}

}  // namespace lanewise::sim
