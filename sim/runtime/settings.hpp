// How the lanewise command sets the stand-in runtime up: through the program's environment.
#pragma once

namespace lanewise::sim::setting {

// The path of an event_receiver. Without it, findings are only logged.
inline constexpr const char* channel = "LANEWISE_SIM_CHANNEL";
inline constexpr const char* profile = "LANEWISE_SIM_PROFILE";
inline constexpr const char* memory_bytes = "LANEWISE_SIM_MEMORY";
inline constexpr const char* ptx_bytes = "LANEWISE_SIM_PTX";
inline constexpr const char* steps = "LANEWISE_SIM_STEPS";
inline constexpr const char* architecture = "LANEWISE_SIM_ARCH";
// Names of kernels, one on each line. Any other is run, but not checked. A name matches without its
// namespaces and template arguments too.
inline constexpr const char* kernels = "LANEWISE_SIM_KERNELS";
// The host compiler's system include folders, one on each line.
inline constexpr const char* library_folders = "LANEWISE_SIM_LIBRARY_FOLDERS";
// The user's to set: what the device lacks, of `memory-pools` and `host-pointers`, with commas
// between.
inline constexpr const char* lacks = "LANEWISE_SIM_LACKS";

}  // namespace lanewise::sim::setting
