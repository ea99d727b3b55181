#pragma once

#include "python/src/array.hpp"
#include "python/src/device_guard.hpp"

#include <lanewise/backend.hpp>
#include <lanewise/detail/threads.hpp>

#include <initializer_list>
#include <optional>

namespace lanewise::python {

// One call from Python. Its first argument decides the framework, the device and the stream.
class call {
 public:
  call(const char* function, const char* argument, nb::handle first);

  [[nodiscard]] const array& first() const { return first_; }

  // NumPy's `take` reads bool indices as 0 and 1, but its `add.at` reads them as a mask.
  enum class bools : bool { as_numbers, refused };

  // Indices or offsets, row-major and on the call's device. A list is copied there.
  [[nodiscard]] array integers(const char* argument, nb::handle given,
                               bools meaning = bools::as_numbers) const;
  // Items of the first argument's dtype, on its device. A number or a list is converted to it.
  [[nodiscard]] array values(const char* argument, nb::handle given) const;
  // Items of any dtype, on the call's device. A number or a list is copied there.
  [[nodiscard]] array numbers(const char* argument, nb::handle given) const;
  // Nothing for None. Raises unless the call can write a result of this shape to it.
  [[nodiscard]] std::optional<array> output(nb::handle out, const extents& shape) const;

  [[nodiscard]] array empty(const extents& shape, std::optional<item_type> type) const {
    return first_.empty_like(shape, type);
  }

  // `dense` itself, unless it holds bools whose bytes may be above 1. Then a copy, byte for byte.
  [[nodiscard]] array with_plain_bools(array dense) const;

  // Row-major, native and of this type, so that the library can compute with it.
  [[nodiscard]] array ready(array items, item_type type) const {
    const bool is_usable = items.is_native && items.type == type;
    return with_plain_bools(is_usable ? row_major(std::move(items)) : items.converted(type));
  }

  // Itself, if its bytes can be moved as they lie. Otherwise a copy.
  [[nodiscard]] array row_major(array items) const;
  // A Python integer that is not negative.
  [[nodiscard]] std::int64_t count(const char* argument, nb::handle given) const;

  // For later calls on the CPU. 0 is as many as there are.
  static void set_threads(int count);
  static detail::backend cpu_backend();

  // Runs `work(backend)` without the GIL. On the CPU, a signal's handler may raise in the middle.
  template <class Work>
  void run(const Work& work) const {
    try {
      without_gil unlocked;
      const detail::interruption_point heeds_signals(without_gil::check_signals, &unlocked);
      work(backend_);
      finish_work();
    } catch (const error& failure) {
      raise(failure);
    }
  }

  // What the function returns: `out`, once it holds `result`, or else `result`.
  [[nodiscard]] static nb::object deliver(const array& result, const std::optional<array>& out);

  void require_one_axis(const char* argument, const array& given) const;
  void refuse_capture(const std::string& reason) const;
  [[noreturn]] void raise(PyObject* exception, const std::string& message) const;

 private:
  void finish_work() const;
  [[nodiscard]] array beside_first(const char* argument, array found, bool was_an_array) const;
  void check_beside_first(const char* argument, const array& other, bool any_kind_on_cpu) const;
  [[noreturn]] void raise(const error& failure) const;

  const char* function_;
  const char* first_name_;
  array first_;
  std::optional<device_guard> guard_;
  detail::backend backend_;
};

// Whether the library can write to `out` while it reads `inputs`.
bool can_write_directly(const array& out, std::initializer_list<const array*> inputs);

// Sets the Python exception for a failure of the library.
void set_exception(const char* function, const error& failure);

}  // namespace lanewise::python
