#pragma once

#include <lanewise/detail/packet.cuh>

#include <type_traits>

namespace lanewise::detail::on_gpu {

// The words of one store of at least 4 bytes, each in a register of its own. Packing them as they
// come would make every load wait for the one before.
template <class Word>
struct loose_packet {
  static constexpr int count = sizeof(Word) < 4 ? 4 / sizeof(Word) : 1;
  using held = std::conditional_t<(count > 1), unsigned, Word>;

  held words[count];

  __device__ void store(Word* aligned) const {
    if constexpr (count == 1) {
      __stcs(aligned, words[0]);
    } else {
      unsigned packed = 0;
      LANEWISE_UNROLL
      for (int i = 0; i < count; ++i) packed += words[i] << 8 * sizeof(Word) * i;
      __stcs(reinterpret_cast<unsigned*>(aligned), packed);
    }
  }
};

}  // namespace lanewise::detail::on_gpu
