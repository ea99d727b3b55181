#include "sim/checks/reaching_host.hpp"
#include "sim/runtime/runtime.hpp"

#include <cstring>

using namespace lanewise::sim;

namespace {

// One side of a copy: part of an allocation, or the host's pageable memory.
struct side {
  storage* buffer;
  std::uint64_t offset;
  std::byte* bytes;
};

side resolve(runtime& state, const char* role, const void* pointer, std::size_t bytes,
             bool said_to_be_device) {
  const auto address = reinterpret_cast<std::uint64_t>(pointer);
  require(pointer != nullptr, cudaErrorInvalidValue, "the {} is null", role);
  storage* found = state.gpu.memory.near(address);
  if (found == nullptr) {
    require(!said_to_be_device && !state.gpu.memory.in_device_range(address), cudaErrorInvalidValue,
            "the {} is not device memory", role);
    return {nullptr, 0, static_cast<std::byte*>(const_cast<void*>(pointer))};
  }
  if (found->freed) {
    state.gpu.findings.add({finding_kind::use_after_free, found->label.get(), 0, 0}, [&] {
      return finding{fmt::format("the {} of a copy or a fill is {}, which has been freed", role,
                                 found->label->name),
                     {{"here", 0, trace_here()}},
                     found->label};
    });
  }
  require(!found->freed, cudaErrorInvalidValue, "the {} has been freed", role);
  const std::uint64_t offset = address - found->address;
  require(found->holds(address, bytes), cudaErrorInvalidValue,
          "the {} is {} bytes from offset {} of {}, which holds {}", role, bytes,
          static_cast<std::int64_t>(offset), found->label->name, found->size);
  return {found, offset, found->data() + offset};
}

void copy(runtime& state, void* target, const void* source, std::size_t bytes,
          cudaMemcpyKind kind) {
  require(kind >= cudaMemcpyHostToHost && kind <= cudaMemcpyDefault,
          cudaErrorInvalidMemcpyDirection, "the direction is not a cudaMemcpyKind");
  state.synchronize();
  if (bytes == 0) return;
  const side to = resolve(state, "destination", target, bytes,
                          kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice);
  const side from = resolve(state, "source", source, bytes,
                            kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice);
  if (from.buffer != nullptr && from.buffer->host_visible()) state.gpu.memory.notice_host_writes();
  const bool to_host = to.buffer == nullptr || to.buffer->kind == memory_kind::pinned;
  if (from.buffer != nullptr && to_host &&
      from.buffer->find(false, from.offset, from.offset + bytes) < from.offset + bytes) {
    check_copy_to_host(state.gpu, *from.buffer, from.offset, bytes, trace_here());
  }
  if (from.buffer != nullptr && !to_host)
    return to.buffer->copy_from(*from.buffer, from.offset, to.offset, bytes);
  std::memmove(to.bytes, from.bytes, bytes);
  if (to.buffer != nullptr) to.buffer->set_defined(to.offset, bytes);
}

void fill(runtime& state, void* target, int value, std::size_t bytes) {
  if (bytes == 0) return;
  const side to = resolve(state, "destination", target, bytes, true);
  std::memset(to.bytes, value, bytes);
  to.buffer->set_defined(to.offset, bytes);
}

void* within_symbol(runtime& state, const void* symbol, std::size_t offset) {
  return reinterpret_cast<void*>(state.variable(symbol).address + offset);
}

// Does what a call and its Async twin both do.
cudaError_t on_stream(const char* call, cudaStream_t stream,
                      const std::function<void(runtime&)>& work) {
  return serve(call, [&](runtime& state) {
    state.require_stream(stream);
    work(state);
  });
}

auto copying(void* target, const void* source, size_t bytes, cudaMemcpyKind kind) {
  return [=](runtime& state) { copy(state, target, source, bytes, kind); };
}

auto copying_rows(void* target, size_t target_pitch, const void* source, size_t source_pitch,
                  size_t width, size_t height, cudaMemcpyKind kind) {
  return [=](runtime& state) {
    require(height <= 1 || (width <= target_pitch && width <= source_pitch),
            cudaErrorInvalidPitchValue, "a pitch is less than the width, {}", width);
    // The last row first: if any is refused, that one is, and then nothing has been written.
    for (std::size_t row = height; row-- > 0;) {
      copy(state, static_cast<char*>(target) + row * target_pitch,
           static_cast<const char*>(source) + row * source_pitch, width, kind);
    }
  };
}

auto copying_to_symbol(const void* symbol, const void* source, size_t bytes, size_t offset,
                       cudaMemcpyKind kind) {
  return [=](runtime& state) {
    require(kind != cudaMemcpyDeviceToHost && kind != cudaMemcpyHostToHost,
            cudaErrorInvalidMemcpyDirection, "a symbol is on the device");
    copy(state, within_symbol(state, symbol, offset), source, bytes, kind);
  };
}

auto copying_from_symbol(void* target, const void* symbol, size_t bytes, size_t offset,
                         cudaMemcpyKind kind) {
  return [=](runtime& state) {
    require(kind != cudaMemcpyHostToDevice && kind != cudaMemcpyHostToHost,
            cudaErrorInvalidMemcpyDirection, "a symbol is on the device");
    copy(state, target, within_symbol(state, symbol, offset), bytes, kind);
  };
}

auto filling_rows(void* target, size_t pitch, int value, size_t width, size_t height) {
  return [=](runtime& state) {
    require(height <= 1 || width <= pitch, cudaErrorInvalidValue,
            "the pitch is less than the width, {}", width);
    for (std::size_t row = height; row-- > 0;)
      fill(state, static_cast<char*>(target) + row * pitch, value, width);
  };
}

}  // namespace

cudaError_t cudaMemcpy(void* target, const void* source, size_t bytes, cudaMemcpyKind kind) {
  return serve(__func__, copying(target, source, bytes, kind));
}

cudaError_t cudaMemcpyAsync(void* target, const void* source, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return on_stream(__func__, stream, copying(target, source, bytes, kind));
}

cudaError_t cudaMemcpy2D(void* target, size_t target_pitch, const void* source, size_t source_pitch,
                         size_t width, size_t height, cudaMemcpyKind kind) {
  return serve(__func__,
               copying_rows(target, target_pitch, source, source_pitch, width, height, kind));
}

cudaError_t cudaMemcpy2DAsync(void* target, size_t target_pitch, const void* source,
                              size_t source_pitch, size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  return on_stream(__func__, stream,
                   copying_rows(target, target_pitch, source, source_pitch, width, height, kind));
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* source, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  return serve(__func__, copying_to_symbol(symbol, source, bytes, offset, kind));
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* source, size_t bytes,
                                    size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return on_stream(__func__, stream, copying_to_symbol(symbol, source, bytes, offset, kind));
}

cudaError_t cudaMemcpyFromSymbol(void* target, const void* symbol, size_t bytes, size_t offset,
                                 cudaMemcpyKind kind) {
  return serve(__func__, copying_from_symbol(target, symbol, bytes, offset, kind));
}

cudaError_t cudaMemcpyFromSymbolAsync(void* target, const void* symbol, size_t bytes, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return on_stream(__func__, stream, copying_from_symbol(target, symbol, bytes, offset, kind));
}

cudaError_t cudaMemset(void* target, int value, size_t bytes) {
  return serve(__func__, filling_rows(target, 0, value, bytes, 1));
}

cudaError_t cudaMemsetAsync(void* target, int value, size_t bytes, cudaStream_t stream) {
  return on_stream(__func__, stream, filling_rows(target, 0, value, bytes, 1));
}

cudaError_t cudaMemset2D(void* target, size_t pitch, int value, size_t width, size_t height) {
  return serve(__func__, filling_rows(target, pitch, value, width, height));
}
