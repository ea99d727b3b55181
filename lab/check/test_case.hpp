// Finds the GoogleTest case in which the host made a call.
#pragma once

#include "lab/program/staged_paths.hpp"
#include "sim/events/events.hpp"

namespace lanewise::lab {

// As in "Suite.Name". Empty outside a test's body.
std::string test_case_in(const sim::event::host_stack& frames, const staged_paths& paths);

// From a demangled function, and the text that declares it. GoogleTest joins the two names with an
// underscore, so only that text shows which of several it is; without it, the first is taken.
std::string test_case_named(std::string_view function, std::string declaration);

}  // namespace lanewise::lab
