// What the engine judges: buffers, their expected contents, and named variants that should all
// produce them.
#pragma once

#include <lanewise/backend.hpp>
#include <lanewise/view.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace lanewise::lab {

enum class processor : std::uint8_t { cpu, gpu };

enum class role : std::uint8_t {
  input,     // must come out unchanged
  output,    // starts poisoned
  in_place,  // restored before every run
  scratch,   // restored or else zeroed before every run, and may come out in any state
};

// Items on the host, shared between the buffers and trials that use them.
class contents {
 public:
  contents() = default;
  contents(std::shared_ptr<const void> owner, std::span<const std::byte> bytes)
      : owner_(std::move(owner)), bytes_(bytes) {}

  template <class T>
  explicit contents(std::vector<T> items) {
    const auto owned = std::make_shared<const std::vector<T>>(std::move(items));
    bytes_ = std::as_bytes(std::span(*owned));
    owner_ = owned;
  }

  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }

 private:
  std::shared_ptr<const void> owner_;
  std::span<const std::byte> bytes_;
};

struct buffer_options {
  double tolerance = 0;          // absolute, for floats; all else must match bit for bit
  std::size_t offset_items = 0;  // how far the buffer starts past a 256-byte boundary
};

// One scalar of an item. Bytes that belong to no field are padding, and are not compared.
struct field {
  detail::item_type type;
  double tolerance = 0;  // absolute, for floats
  std::size_t offset = 0;
  std::string path = {};  // as in ".corner[1].x"; empty if the item is the scalar
  bool is_pointer = false;
  double relative_tolerance = 0;  // to the expected value; the larger of the two applies
};

// Items of one type, side by side in a buffer.
struct section {
  std::string name;
  std::size_t offset;
  std::size_t count;
  std::size_t item_bytes;
  std::vector<field> fields;

  [[nodiscard]] std::size_t bytes() const { return count * item_bytes; }
  [[nodiscard]] bool has_pointers() const {
    return std::ranges::any_of(fields, &field::is_pointer);
  }
};

struct buffer {
  std::string name;
  role use;
  std::size_t bytes;
  contents initial;
  contents expected;
  std::vector<section> sections;  // they cover it
  std::size_t misalignment_bytes = 0;
  std::uint64_t captured_at = 0;  // its address, as the pointers in the trial's contents have it
  std::byte* home = nullptr;      // if it must lie there, as a __device__ variable must
};

template <class T>
struct handle {
  std::size_t index;
  std::size_t count;
};

// A trial's buffers as one processor holds them.
struct arguments {
  std::vector<void*> pointers;
  CUstream_st* stream = nullptr;  // GPU variants queue all their work here
  bool timed = false;             // if so, nobody will look at the outputs

  template <class T>
  T* operator[](handle<T> buffer) const {
    return static_cast<T*>(pointers[buffer.index]);
  }

  template <class T>
  [[nodiscard]] view<T> view_of(handle<T> buffer) const {
    return {(*this)[buffer], buffer.count};
  }
};

struct variant {
  using body = std::function<void(const arguments&)>;

  std::string name;
  processor runs_on;
  body run;
  std::string left_out_because = {};  // if not empty, it is neither run nor judged
};

// The memory traffic that no variant can avoid. It sets GB/s, and the size of the ceiling.
struct traffic {
  enum class like : std::uint8_t { copy, read };

  like pattern;
  std::int64_t bytes;  // read and written together
  std::int64_t most_ceiling_bytes =
      INT64_MAX;  // to allocate; the ceiling then goes over them again
};

struct trial {
  std::string title;
  std::int64_t items = 0;
  traffic compulsory{};
  bool managed_memory = false;
  // Taken from a program, and so with no reference but its first variant. Nothing is timed unless
  // that one passes, the simulator's findings reject nothing that runs to its end, and repeated
  // runs are compared.
  bool captured = false;
  // Keeps the expected contents beside the buffers: twice the memory, and far quicker checks.
  bool keeps_expected = false;
  std::vector<buffer> buffers = {};
  std::vector<variant> variants = {};

  template <class T>
  handle<const T> input(std::string name, std::vector<T> values, buffer_options options = {}) {
    const std::size_t count = values.size();
    const contents both(std::move(values));
    return declare<const T>(std::move(name), role::input, count, both, both, options);
  }

  template <class T>
  handle<T> output(std::string name, std::vector<T> expected, buffer_options options = {}) {
    const std::size_t count = expected.size();
    return declare<T>(std::move(name), role::output, count, {}, contents(std::move(expected)),
                      options);
  }

  template <class T>
  handle<T> in_place(std::string name, std::vector<T> initial, std::vector<T> expected,
                     buffer_options options = {}) {
    const std::size_t count = initial.size();
    return declare<T>(std::move(name), role::in_place, count, contents(std::move(initial)),
                      contents(std::move(expected)), options);
  }

  template <class T>
  handle<T> scratch(std::string name, std::size_t count) {
    return declare<T>(std::move(name), role::scratch, count, {}, {}, {});
  }

  void on_gpu(std::string name, variant::body run);
  void on_cpu(std::string name, variant::body run);

 private:
  template <class T>
  handle<T> declare(std::string name, role use, std::size_t count, contents initial,
                    contents expected, buffer_options options) {
    add_buffer(std::move(name), use, detail::item_type_of<T>, count, std::move(initial),
               std::move(expected), options);
    return {buffers.size() - 1, count};
  }

  void add_buffer(std::string name, role use, detail::item_type type, std::size_t count,
                  contents initial, contents expected, buffer_options options);
};

}  // namespace lanewise::lab
