// What the capture library leaves in its folder, for one run of `lanewise compare` to read.
#pragma once

#include <nlohmann/json.hpp>

#include <array>
#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <system_error>
#include <vector>

namespace lanewise::lab::capture {

inline constexpr const char* folder_setting = "LANEWISE_CAPTURE_FOLDER";
inline constexpr const char* limit_setting = "LANEWISE_CAPTURE_BYTES";
inline constexpr const char* shapes_setting = "LANEWISE_CAPTURE_SHAPES";  // to save, of each kernel
inline constexpr const char* run_setting = "LANEWISE_CAPTURE_RUN";  // several may share the folder
inline constexpr const char* record_extension = ".launch";  // their names sort in launch order
// A message that says why some launches could not be seen. It is absent if all were.
inline constexpr const char* gap_file = "gap";
inline constexpr const char* order_file = "order";  // a line for each `order_entry`
// So many of a kernel's shapes past the limit get a record, with no memory.
inline constexpr std::size_t most_shapes_named = 100;

// One launch of the program's. An empty entry is a break in the order.
struct order_entry {
  enum class kind : std::uint8_t { recorded, repeat, repeat_on_other_memory };

  std::uint64_t record = 0;  // its `id`
  kind is = kind::recorded;
};

// An allocation or a variable that a launch could reach.
struct saved_buffer {
  std::uint64_t serial = 0;  // tells it from a later allocation at the same address
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  bool host_visible = false;        // managed or pinned
  std::string variable = {};        // its name in the device code; empty for an allocation
  std::uint64_t host_variable = 0;  // the offset of the variable's twin in the host's file
  std::string module = {};          // that holds the variable
  // Equal contents get equal names.
  std::string met = {};   // a file in the folder
  std::string left = {};  // not saved; empty if the launch did not finish
};

// A kernel's first launch with some shape, scalars and sizes of buffers.
struct launch_record {
  std::uint64_t id = 0;        // greater for a later launch
  std::uint64_t first_id = 0;  // of its kernel's first record in this run
  std::size_t run = 0;
  std::string kernel;  // mangled
  std::string module;  // a file in the folder: the fat binary
  std::string host_file;
  std::uint64_t host_function = 0;

  std::array<unsigned, 3> grid{};
  std::array<unsigned, 3> block{};
  std::array<unsigned, 3> cluster{};  // zeros for none
  std::uint64_t shared_bytes = 0;
  int most_shared_bytes = 0;
  int shared_carveout = -1;
  bool cooperative = false;

  std::vector<std::vector<std::uint8_t>> parameters;
  std::vector<saved_buffer> buffers;

  std::string not_saved_because;
  std::string refusal;  // the runtime's error
  bool finished = false;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(saved_buffer, serial, address, bytes, host_visible, variable,
                                   host_variable, module, met, left)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(launch_record, id, first_id, run, kernel, module, host_file,
                                   host_function, grid, block, cluster, shared_bytes,
                                   most_shared_bytes, shared_carveout, cooperative, parameters,
                                   buffers, not_saved_because, refusal, finished)

// The launches that a record stands for. A kernel's last record also takes those of any shapes that
// have none.
struct launch_tally {
  std::uint64_t launches = 0;
  std::uint64_t on_other_memory = 0;
  std::uint64_t digest = 0;  // of its own shape, and then of those others
};

inline std::filesystem::path tally_file(const std::filesystem::path& folder, std::uint64_t id) {
  return folder / (std::to_string(id) + ".tally");
}

// Zeros if the kernel never ran.
inline launch_tally read_tally(const std::filesystem::path& folder, std::uint64_t id) {
  launch_tally tally;
  std::ifstream(tally_file(folder, id), std::ios::binary)
      .read(reinterpret_cast<char*>(&tally), sizeof(tally));
  return tally;
}

// The file is whole or absent, whenever the process dies. Throws std::system_error.
inline void write_message(const std::filesystem::path& file, const nlohmann::json& message) {
  const std::filesystem::path partial = file.string() + ".partial";
  std::ofstream stream(partial, std::ios::binary);
  nlohmann::json::to_cbor(message, stream);
  if (!stream.flush())
    throw std::system_error(errno, std::generic_category(), "cannot write " + file.string());
  std::filesystem::rename(partial, file);
}

inline nlohmann::json read_message(const std::filesystem::path& file) {
  return nlohmann::json::from_cbor(std::ifstream(file, std::ios::binary));
}

}  // namespace lanewise::lab::capture
