// Peers that live in Python. They work on the engine's buffers and stream, like any other variant.
#pragma once

#include "lab/engine/trial.hpp"
#include "lab/report/json.hpp"

#include <lanewise/lanewise.hpp>

#include <optional>
#include <string>
#include <vector>

namespace lanewise::bench {

// As NumPy spells it.
std::string type_name(detail::item_type type);

// One of a trial's buffers, with its type and shape.
struct array {
  std::size_t buffer;
  detail::item_type type;
  shape extents;

  template <class T>
  array(lab::handle<T> handle, const shape& extents_of_it)
      : buffer(handle.index),
        type(detail::item_type_of<std::remove_const_t<T>>),
        extents(extents_of_it) {}

  [[nodiscard]] detail::input read(const lab::arguments& at) const {
    return {at.pointers[buffer], type, extents};
  }
  [[nodiscard]] detail::output written(const lab::arguments& at) const {
    return {at.pointers[buffer], type, extents};
  }
};

// A call, as frameworks.py knows it: inputs first, and the output last.
struct operation {
  std::string name;
  std::vector<array> arrays;
  std::optional<int> axis = {};
  // The right output, if a peer that rounds at each addition can only come near it.
  std::optional<array> exact = {};
};

class frameworks {
 public:
  // Takes a request and gives the answer, both in JSON. The answer lasts until the next request,
  // and is null for a run that went well.
  using channel = const char* (*)(const char* request);

  frameworks(channel ask, bool on_cpu) : ask_(ask), on_cpu_(on_cpu) {}

  // Each one's version, or why it is missing.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> versions() const;
  // Adds a variant for each of their ways to do the operation.
  void enter(lab::trial& trial, const operation& call, lab::processor runs_on, int threads) const;
  // The report as Markdown, by tables.py.
  [[nodiscard]] std::string tables_of(const lab::json& report) const;

 private:
  channel ask_;
  bool on_cpu_;
};

}  // namespace lanewise::bench
