#pragma once

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <unistd.h>

namespace lanewise::python {

// For whatever may take the GIL. Before 3.14, an exiting interpreter ends a daemon thread there by
// unwinding it, which would abort the process in our frames. It sleeps instead, as from 3.14 on.
template <class Step>
auto or_sleep_at_exit(const Step& step) {
  try {
    return step();
  } catch (abi::__forced_unwind&) {
    while (true) pause();
  }
}

class without_gil {
 public:
  without_gil() = default;
  without_gil(const without_gil&) = delete;
  without_gil& operator=(const without_gil&) = delete;
  ~without_gil() {
    or_sleep_at_exit([&] { PyEval_RestoreThread(thread_); });
  }

 private:
  PyThreadState* thread_ = PyEval_SaveThread();
};

// A callable that is written in Python, and so may let go of the GIL.
struct python_function {
  nanobind::object callable;

  template <class... Arguments>
  nanobind::object operator()(const Arguments&... arguments) const {
    return or_sleep_at_exit([&] { return callable(arguments...); });
  }
  explicit operator bool() const { return !callable.is_none(); }
};

}  // namespace lanewise::python
