// The engine's own kernels. They are apart from their callers because nvcc is slow to read the
// standard library's headers. Each function only launches.
#pragma once

#include <cstddef>

struct CUstream_st;

namespace lanewise::lab {

// In pinned memory, shared by the host and the gate kernel.
struct gate {
  volatile unsigned open = 0;
  volatile unsigned expired = 0;
};

// Holds the stream while the host queues the timed work, so that the events see no launch overhead.
// Work that waits for the stream would never open it, so it expires.
void launch_gate(CUstream_st* stream, gate* flags);
// Reads every whole 16 bytes.
void launch_read(CUstream_st* stream, const std::byte* source, std::size_t bytes);
// Sets `differs` to 1 if they do.
void launch_compare(CUstream_st* stream, int multiprocessors, const std::byte* first,
                    const std::byte* second, std::size_t bytes, unsigned* differs);
void launch_empty(CUstream_st* stream);

}  // namespace lanewise::lab
