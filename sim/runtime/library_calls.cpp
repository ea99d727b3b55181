// Fat binaries that a program loads by itself.
#include "sim/runtime/runtime.hpp"

using namespace lanewise::sim;

namespace {

binary& binary_of(runtime& state, cudaLibrary_t library) {
  const auto found = std::ranges::find(state.binaries, reinterpret_cast<binary*>(library),
                                       [](binary& one) { return &one; });
  require(found != state.binaries.end(), cudaErrorInvalidResourceHandle,
          "the library was never loaded");
  return *found;
}

cudaError_t give_variable(const char* call, void** address, size_t* bytes, cudaLibrary_t library,
                          const char* name) {
  return serve(call, [&](runtime& state) {
    const storage* found = binary_of(state, library).load().variable(name);
    require(found != nullptr, cudaErrorSymbolNotFound, "the library has no variable {}", name);
    if (address != nullptr) *address = reinterpret_cast<void*>(found->address);
    if (bytes != nullptr) *bytes = found->size;
  });
}

}  // namespace

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* code, cudaJitOption*, void**,
                                unsigned, cudaLibraryOption*, void**, unsigned) {
  return serve(__func__, [&](runtime& state) {
    require(code != nullptr, cudaErrorInvalidValue, "the code is null");
    binary& added = state.binaries.emplace_back(static_cast<const std::byte*>(code));
    added.load();  // the caller need not keep the code
    result_at(library) = reinterpret_cast<cudaLibrary_t>(&added);
  });
}

cudaError_t cudaLibraryUnload(cudaLibrary_t) { return accept(__func__); }

cudaError_t cudaLibraryGetKernel(cudaKernel_t* handle, cudaLibrary_t library, const char* name) {
  return serve(__func__, [&](runtime& state) {
    binary& home = binary_of(state, library);
    require(home.load().source().functions.contains(name), cudaErrorSymbolNotFound,
            "the library has no kernel {}", name);
    kernel& code = home.load().link(name);
    state.kernels.try_emplace(&code, &home, name);
    result_at(handle) = reinterpret_cast<cudaKernel_t>(&code);
  });
}

cudaError_t cudaLibraryGetGlobal(void** address, size_t* bytes, cudaLibrary_t library,
                                 const char* name) {
  return give_variable(__func__, address, bytes, library, name);
}

cudaError_t cudaLibraryGetManaged(void** address, size_t* bytes, cudaLibrary_t library,
                                  const char* name) {
  return give_variable(__func__, address, bytes, library, name);
}
