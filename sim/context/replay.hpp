// Launching a graph.
#pragma once

#include "sim/context/context.hpp"

namespace lanewise::sim {

// Issues every node, ordered only by the graph's edges.
void launch_graph(context& state, handle executable, handle stream);

}  // namespace lanewise::sim
