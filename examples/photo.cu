// photo IMAGE [OUT.png]: mirrors a photograph, recolours it through a palette, and prints its
// channel sums. It does so on the CPU and, if there is one, on the GPU, and fails unless they
// agree.
#include "device_array.hpp"

#include <lanewise/algorithm.cuh>

#include <stb_image.h>
#include <stb_image_write.h>

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <string>

namespace lw = lanewise;

namespace {

constexpr int channels = 3;
constexpr int levels = 256;

struct rgb {
  std::uint8_t red, green, blue;
};

struct photograph {
  int height = 0;
  int width = 0;
  std::vector<std::uint8_t> bytes;
};

struct recoloured {
  std::vector<std::uint8_t> bytes;
  std::vector<std::uint64_t> channel_sums;

  bool operator==(const recoloured&) const = default;
};

struct brightness {
  __host__ __device__ int operator()(rgb pixel) const {
    return (77 * pixel.red + 150 * pixel.green + 29 * pixel.blue) / 256;
  }
};

// From black through red and yellow to white.
std::vector<std::uint8_t> ember_palette() {
  std::vector<std::uint8_t> palette;
  for (int level = 0; level < levels; ++level) {
    for (int channel = 0; channel < channels; ++channel) {
      palette.push_back(static_cast<std::uint8_t>(std::clamp(3 * level - 255 * channel, 0, 255)));
    }
  }
  return palette;
}

// The same calls for both back ends. `Array` is a container in that back end's memory.
template <template <class...> class Array, class Backend>
recoloured recolour(Backend on, const photograph& photo) {
  const std::size_t pixel_count = photo.bytes.size() / channels;
  Array<std::uint8_t> bytes(photo.bytes);
  Array<std::uint8_t> palette(ember_palette());
  Array<std::uint8_t> greys{std::vector<std::uint8_t>(pixel_count)};
  Array<std::uint64_t> sums{std::vector<std::uint64_t>(channels)};

  const lw::view image{bytes.data(), {photo.height, photo.width, channels}};
  const lw::view grey_image{greys.data(), {photo.height, photo.width}};
  lw::reverse(on, image, image, {.axis = 1});
  lw::transform(on, lw::view{reinterpret_cast<rgb*>(bytes.data()), grey_image.shape()}, grey_image,
                brightness{});
  lw::gather(on, lw::view{palette.data(), {levels, channels}}, grey_image, image, {.axis = 0});
  lw::sum(on, lw::view{bytes.data(), {pixel_count, channels}}, sums, {.axis = 0});

  return {std::vector<std::uint8_t>(bytes), std::vector<std::uint64_t>(sums)};
}

photograph load(const std::string& path) {
  photograph photo;
  const std::unique_ptr<stbi_uc, void (*)(void*)> decoded(
      stbi_load(path.c_str(), &photo.width, &photo.height, nullptr, channels), stbi_image_free);
  if (!decoded) throw std::runtime_error("cannot read " + path + ": " + stbi_failure_reason());
  photo.bytes.assign(decoded.get(),
                     decoded.get() + std::int64_t{channels} * photo.height * photo.width);
  return photo;
}

void print(const char* backend, const recoloured& result) {
  std::cout << backend << ": red " << result.channel_sums[0] << ", green " << result.channel_sums[1]
            << ", blue " << result.channel_sums[2] << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 3) throw std::runtime_error("usage: photo IMAGE [OUT.png]");
  const photograph photo = load(argv[1]);
  const recoloured on_cpu = recolour<std::vector>(lw::cpu{}, photo);
  print("CPU", on_cpu);
  if (lw::gpu::available()) {
    const recoloured on_gpu = recolour<device_array>(lw::gpu{}, photo);
    print("GPU", on_gpu);
    if (on_gpu != on_cpu) throw std::runtime_error("the GPU's image differs from the CPU's");
  } else {
    std::cout << "GPU: none, so left out\n";
  }
  if (argc == 3 &&
      stbi_write_png(argv[2], photo.width, photo.height, channels, on_cpu.bytes.data(), 0) == 0) {
    throw std::runtime_error(std::string("cannot write ") + argv[2]);
  }
} catch (const std::exception& failure) {
  std::cerr << "photo: " << failure.what() << '\n';
  return 1;
}
