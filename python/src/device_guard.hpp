#pragma once

struct CUctx_st;

namespace lanewise::python {

// Makes a GPU this thread's current one, for as long as it lives.
class device_guard {
 public:
  explicit device_guard(int gpu);
  ~device_guard();
  device_guard(const device_guard&) = delete;
  device_guard& operator=(const device_guard&) = delete;

 private:
  bool switched_ = false;
  CUctx_st* previous_context_ = nullptr;
};

// Throws lanewise::error unless `status`, a cudaError_t, is success.
void check_cuda(int status, const char* doing);

}  // namespace lanewise::python
