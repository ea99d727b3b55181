// Loading device code: what nvcc's start-up code registers, and what a program loads by itself.
#include "sim/ptx/fatbin.hpp"
#include "sim/ptx/names.hpp"
#include "sim/runtime/runtime.hpp"

using namespace lanewise::sim;

namespace {

binary& registered(void** module) { return *reinterpret_cast<binary*>(module); }

cudaError_t give_variable(const char* call, void** address, size_t* bytes, cudaLibrary_t library,
                          const char* name) {
  return serve(call, [&](context& state) {
    const storage* found = state.kernels.load(state.kernels.binary_at(library)).variable(name);
    require(found != nullptr, cudaErrorSymbolNotFound, "the library has no variable {}", name);
    if (address != nullptr) *address = pointer_from<void*>(found->address);
    if (bytes != nullptr) *bytes = found->size;
  });
}

}  // namespace

// NOLINTBEGIN(*-reserved-identifier, readability-identifier-naming): what nvcc's code calls
extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  context& state = the_context();
  const context_lock lock(state);
  return reinterpret_cast<void**>(
      &state.kernels.add_binary(static_cast<const ptx::fatbin_wrapper*>(wrapper)->data));
}

void __cudaRegisterFatBinaryEnd(void** /*module*/) {}
void __cudaUnregisterFatBinary(void** /*module*/) {}
char __cudaInitModule(void** /*module*/) { return 1; }

void __cudaRegisterFunction(void** module, const char* host_function, char* /*device_function*/,
                            const char* name, int /*thread_limit*/, uint3*, uint3*, dim3*, dim3*,
                            int*) {
  serve(__func__, [&](context& state) {
    state.kernels.add_kernel(host_function, registered(module), name);
    state.reports.send(event::kernel_registered{ptx::readable_name(name)});
  });
}

void __cudaRegisterVar(void** module, char* host_variable, char* /*device_address*/,
                       const char* name, int /*is_extern*/, std::size_t /*bytes*/, int /*constant*/,
                       int /*global*/) {
  serve(__func__, [&](context& state) {
    state.kernels.add_variable(host_variable, registered(module), name);
  });
}

void __cudaRegisterManagedVar(void** module, void** host_pointer, char* /*device_address*/,
                              const char* name, int /*is_extern*/, std::size_t /*bytes*/,
                              int /*constant*/, int /*global*/) {
  serve(__func__, [&](context& state) {
    const storage* memory = state.kernels.load(registered(module)).variable(name);
    if (memory == nullptr) return;
    *host_pointer = pointer_from<void*>(memory->address);
    state.kernels.add_variable(*host_pointer, registered(module), name);
  });
}
}
// NOLINTEND(*-reserved-identifier, readability-identifier-naming)

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* code, cudaJitOption*, void**,
                                unsigned, cudaLibraryOption*, void**, unsigned) {
  return serve(__func__, [&](context& state) {
    require(code != nullptr, cudaErrorInvalidValue, "the code is null");
    binary& added = state.kernels.add_binary(static_cast<const std::byte*>(code));
    state.kernels.load(added);  // the caller need not keep the code
    result_at(library) = reinterpret_cast<cudaLibrary_t>(&added);
  });
}

cudaError_t cudaLibraryUnload(cudaLibrary_t) { return accept(__func__); }

cudaError_t cudaLibraryGetKernel(cudaKernel_t* found, cudaLibrary_t library, const char* name) {
  return serve(__func__, [&](context& state) {
    binary& home = state.kernels.binary_at(library);
    module& loaded = state.kernels.load(home);
    require(loaded.source().functions.contains(name), cudaErrorSymbolNotFound,
            "the library has no kernel {}", name);
    kernel& code = loaded.link(name);
    state.kernels.add_kernel(&code, home, name);
    result_at(found) = reinterpret_cast<cudaKernel_t>(&code);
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
