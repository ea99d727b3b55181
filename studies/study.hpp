#pragma once

#include "lab/engine/trial.hpp"

#include <vector_types.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace lanewise::studies {

// One point at which an experiment is verified or timed.
struct setup {
  std::int64_t items;
  dim3 block;
  bool managed_memory = false;

  [[nodiscard]] unsigned block_threads() const { return block.x * block.y * block.z; }

  [[nodiscard]] unsigned blocks_for(std::int64_t threads) const {
    return threads > 0 ? static_cast<unsigned>((threads - 1) / block_threads() + 1) : 1;
  }
};

// One table for each size.
struct experiment {
  std::function<lab::trial(const setup&)> build;
  std::vector<std::int64_t> sizes;
  dim3 block;
};

// What a sentence of the answer compares when there is no GPU to give times.
enum class metric : std::uint8_t { warp_instructions, global_requests };

// One sentence of a study's answer: how a GPU variant does against another, in one table.
struct contrast {
  const char* subject;  // starts the sentence; {} stands for the number of items
  const char* variant;
  const char* baseline;
  std::size_t experiment;
  std::int64_t items;  // one of the experiment's sizes
  metric counted = metric::warp_instructions;
};

struct study {
  std::string name;
  std::string question;
  std::vector<experiment> experiments;
  std::vector<contrast> contrasts = {};
  bool takes_managed_memory = false;
};

study aliasing();
study divergence();
study reverse();
study shared_memory();
study reduce();

inline std::vector<study> all() {
  return {aliasing(), divergence(), reverse(), shared_memory(), reduce()};
}

// Adds the rows that every table ends with: the library on the GPU, a plain loop, and the library
// on the CPU. `call` takes a back end and the arguments.
template <class Call>
void add_reference_rows(lab::trial& trial, const std::string& name, Call call,
                        lab::variant::body plain_loop) {
  trial.on_gpu("lw::" + name, [call](const lab::arguments& at) { call(gpu{at.stream}, at); });
  trial.on_cpu("CPU loop", std::move(plain_loop));
  trial.on_cpu("CPU lw::" + name, [call](const lab::arguments& at) { call(cpu{}, at); });
}

}  // namespace lanewise::studies
