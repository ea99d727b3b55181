// Streams and events. No work is ever outstanding, and no stream is ever being captured.
#include "sim/runtime/runtime.hpp"

#include <chrono>

using namespace lanewise::sim;

namespace {

struct event {
  bool keeps_time;
  std::optional<std::chrono::steady_clock::time_point> recorded = {};
};

// Handles are serial numbers, so a stale one is never taken for a new one.
template <class Handle>
Handle new_handle() {
  static std::uintptr_t issued = 0x1000;
  return reinterpret_cast<Handle>(++issued);
}

std::map<cudaEvent_t, event>& events() {
  static auto& all = *new std::map<cudaEvent_t, event>;
  return all;
}

event& event_of(cudaEvent_t handle) {
  const auto found = events().find(handle);
  require(found != events().end(), cudaErrorInvalidResourceHandle,
          "the event was never created, or has been destroyed");
  return found->second;
}

cudaError_t create_stream(const char* call, cudaStream_t* stream, unsigned flags) {
  return serve(call, [&](runtime& state) {
    state.streams[result_at(stream) = new_handle<cudaStream_t>()] = flags;
  });
}

cudaError_t create_event(const char* call, cudaEvent_t* handle, unsigned flags) {
  return serve(call, [&](runtime&) {
    events()[result_at(handle) = new_handle<cudaEvent_t>()] = {(flags & cudaEventDisableTiming) ==
                                                               0};
  });
}

cudaError_t wait_for(const char* call, cudaStream_t stream,
                     std::optional<cudaEvent_t> handle = {}) {
  return serve(call, [&](runtime& state) {
    state.require_stream(stream);
    if (handle) event_of(*handle);
    state.synchronize();
  });
}

cudaError_t record(const char* call, cudaEvent_t handle, cudaStream_t stream) {
  return serve(call, [&](runtime& state) {
    state.require_stream(stream);
    event_of(handle).recorded = std::chrono::steady_clock::now();
  });
}

}  // namespace

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return create_stream(__func__, stream, 0); }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return create_stream(__func__, stream, flags);
}
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int) {
  return create_stream(__func__, stream, flags);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return serve(__func__, [&](runtime& state) {
    require(state.streams.erase(stream) == 1, cudaErrorInvalidResourceHandle,
            "the stream was never created, or has been destroyed");
  });
}

cudaError_t cudaDeviceSynchronize() { return wait_for(__func__, nullptr); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return wait_for(__func__, stream); }
cudaError_t cudaStreamQuery(cudaStream_t stream) { return wait_for(__func__, stream); }
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t handle, unsigned) {
  return wait_for(__func__, stream, handle);
}
cudaError_t cudaEventSynchronize(cudaEvent_t handle) { return wait_for(__func__, nullptr, handle); }
cudaError_t cudaEventQuery(cudaEvent_t handle) { return wait_for(__func__, nullptr, handle); }

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return serve(__func__, [&](runtime& state) {
    state.require_stream(stream);
    result_at(id) = state.resets << 32 |
                    reinterpret_cast<std::uintptr_t>(stream != nullptr ? stream : cudaStreamLegacy);
  });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return serve(__func__, [&](runtime& state) {
    state.require_stream(stream);
    result_at(flags) = state.streams.contains(stream) ? state.streams[stream] : 0;
  });
}

cudaError_t cudaStreamGetDevice(cudaStream_t, int* device) {
  return serve(__func__, [&](runtime&) { result_at(device) = 0; });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return serve(__func__, [&](runtime& state) {
    state.require_stream(stream);
    result_at(status) = cudaStreamCaptureStatusNone;
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  thread_local cudaStreamCaptureMode current = cudaStreamCaptureModeGlobal;
  return serve(__func__, [&](runtime&) { std::swap(current, result_at(mode)); });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  const cudaError_t status = wait_for(__func__, stream);
  if (status == cudaSuccess) function(data);
  return status;
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void* data,
                                  unsigned) {
  const cudaError_t status = wait_for(__func__, stream);
  if (status == cudaSuccess) function(stream, status, data);
  return status;
}

cudaError_t cudaEventCreate(cudaEvent_t* handle) { return create_event(__func__, handle, 0); }
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* handle, unsigned flags) {
  return create_event(__func__, handle, flags);
}
cudaError_t cudaEventRecord(cudaEvent_t handle, cudaStream_t stream) {
  return record(__func__, handle, stream);
}
cudaError_t cudaEventRecordWithFlags(cudaEvent_t handle, cudaStream_t stream, unsigned) {
  return record(__func__, handle, stream);
}

cudaError_t cudaEventDestroy(cudaEvent_t handle) {
  return serve(__func__, [&](runtime&) {
    event_of(handle);
    events().erase(handle);
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  return serve(__func__, [&](runtime&) {
    const auto time_of = [](cudaEvent_t handle) {
      const event& one = event_of(handle);
      require(one.keeps_time && one.recorded, cudaErrorInvalidResourceHandle,
              "an event was never recorded, or keeps no time");
      return one.recorded.value_or(std::chrono::steady_clock::time_point());
    };
    result_at(milliseconds) =
        std::chrono::duration<float, std::milli>(time_of(stop) - time_of(start)).count();
  });
}
