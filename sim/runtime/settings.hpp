// How the lanewise command sets the stand-in runtime up: through the program's environment.
#pragma once

namespace lanewise::sim::setting {

// A file descriptor for events, one JSON object a line. Without it, findings are only logged.
inline constexpr const char* channel = "LANEWISE_SIM_CHANNEL";
inline constexpr const char* profile = "LANEWISE_SIM_PROFILE";
inline constexpr const char* memory_bytes = "LANEWISE_SIM_MEMORY";
inline constexpr const char* ptx_bytes = "LANEWISE_SIM_PTX";
inline constexpr const char* steps = "LANEWISE_SIM_STEPS";

}  // namespace lanewise::sim::setting
