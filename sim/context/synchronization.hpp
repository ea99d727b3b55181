// Events, and the host's waits and queries.
#pragma once

#include "sim/context/context.hpp"

namespace lanewise::sim {

// An `external` one becomes a node of its own if the stream is being captured.
void record_event(context& state, handle event, handle stream, bool external);
void wait_for_event(context& state, handle stream, handle event, bool external);

void synchronize_device(context& state);
void synchronize_stream(context& state, handle stream);
void synchronize_event(context& state, handle event);

// Whether the work is done; if so, the host is ordered after it. The first answers are always no,
// unless the host has waited, so that a program cannot get by on the simulator's being quick.
bool query_stream(context& state, handle stream);
bool query_event(context& state, handle event);

float milliseconds_between(context& state, handle first_event, handle second_event);

}  // namespace lanewise::sim
