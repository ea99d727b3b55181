#include "sim/events/channel.hpp"

#include "sim/events/serialization.hpp"
#include "sim/failure.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>

namespace lanewise::sim {

// Each record is a header word and then its bytes, padded to whole words. All starts as zeros.
struct shared_log {
  static constexpr std::size_t word_bytes = 8;

  std::atomic<std::uint64_t> reserved_words;
  std::atomic<std::uint64_t> answer_bytes;
  std::array<char, std::size_t{8} << 20> answer;
  std::array<std::uint64_t, (std::size_t{56} << 20) / word_bytes> words;
};

namespace {

constexpr std::uint64_t complete_bit = std::uint64_t{1} << 63;

std::uint64_t record_words(std::uint64_t bytes) {
  return 1 + (bytes + shared_log::word_bytes - 1) / shared_log::word_bytes;
}

void require_success(bool succeeded) {
  if (!succeeded)
    throw cannot_simulate(std::string("cannot share memory for the report: ") + strerror(errno));
}

shared_log* map_log(int descriptor) {
  require_success(descriptor >= 0);
  void* mapped =
      mmap(nullptr, sizeof(shared_log), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  require_success(mapped != MAP_FAILED);
  return static_cast<shared_log*>(mapped);
}

int new_log_file() {
  const int descriptor = memfd_create("lanewise events", MFD_CLOEXEC);
  require_success(descriptor >= 0 && ftruncate(descriptor, sizeof(shared_log)) == 0);
  return descriptor;
}

using record = std::pair<int, event::any>;  // the sender's process, and its event
using resource_list = std::vector<std::pair<std::string, event::function_resources>>;

}  // namespace

event_receiver::event_receiver() : descriptor_(new_log_file()), log_(map_log(descriptor_)) {}

event_receiver::~event_receiver() {
  munmap(log_, sizeof(shared_log));
  close(descriptor_);
}

std::string event_receiver::path() const {
  return "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(descriptor_);
}

bool event_receiver::receive(const listener& on_event, bool senders_are_gone) {
  const std::uint64_t start = read_words_;
  const std::uint64_t end = std::min<std::uint64_t>(log_->reserved_words, log_->words.size());
  while (read_words_ < end) {
    const std::uint64_t header = std::atomic_ref(log_->words[read_words_]);
    const bool complete = (header & complete_bit) != 0;
    const std::uint64_t bytes = header & ~complete_bit;
    if ((!complete && !senders_are_gone) || record_words(bytes) > end - read_words_) break;
    const auto* first = reinterpret_cast<const char*>(&log_->words[read_words_] + 1);
    read_words_ += record_words(bytes);
    if (!complete) continue;
    const auto [process, sent] = wire::decoded<record>({first, bytes});
    on_event(process, sent);
  }
  return read_words_ != start;
}

bool event_receiver::overflowed() const { return log_->reserved_words > log_->words.size(); }

void event_receiver::answer(const event::resources& found) {
  if (log_->answer_bytes != 0) return;
  std::string bytes = wire::encoded(resource_list(found.begin(), found.end()));
  if (bytes.size() > log_->answer.size()) bytes = wire::encoded(resource_list());
  std::ranges::copy(bytes, log_->answer.begin());
  log_->answer_bytes = bytes.size();
}

event_sender::event_sender(const char* path) {
  if (path == nullptr) return;
  const int descriptor = ::open(path, O_RDWR | O_CLOEXEC);
  log_ = map_log(descriptor);
  close(descriptor);
}

void event_sender::send(const event::any& one) const {
  if (log_ == nullptr) return;
  const std::string bytes = wire::encoded(record(getpid(), one));
  const std::uint64_t first = log_->reserved_words.fetch_add(record_words(bytes.size()));
  if (first + record_words(bytes.size()) > log_->words.size()) return;
  const std::atomic_ref header(log_->words[first]);
  header = bytes.size();
  std::memcpy(&log_->words[first + 1], bytes.data(), bytes.size());
  header = bytes.size() | complete_bit;
}

event::resources event_sender::ask(const event::resources_wanted& question) const {
  if (log_ == nullptr) return {};
  send(question);
  while (log_->answer_bytes == 0) usleep(1000);
  const auto found = wire::decoded<resource_list>({log_->answer.data(), log_->answer_bytes});
  return {found.begin(), found.end()};
}

}  // namespace lanewise::sim
