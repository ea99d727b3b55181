// Issuing copies and fills: which are allowed, and which the host waits for.
#pragma once

#include "sim/context/context.hpp"

namespace lanewise::sim {

// These refuse what the device would, and report an overrun of the host's buffer.
copy checked(context& state, copy what);
fill checked(context& state, fill what);

// For a graph's node, when it is launched. Reports a pageable buffer that has gone since.
bool host_buffers_exist(context& state, const copy& what, const host_trace& given_at);

enum class call_form : std::uint8_t { plain, async };  // cudaMemcpy, or cudaMemcpyAsync

void issue(context& state, const copy& what, handle stream, call_form form);
void issue(context& state, const fill& what, handle stream, call_form form);

}  // namespace lanewise::sim
