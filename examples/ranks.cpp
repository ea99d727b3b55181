// The same bits from any number of MPI ranks: mpirun -n 3 ranks
#include <lanewise/lanewise.hpp>

#include <mpi.h>

#include <cmath>
#include <iostream>
#include <vector>

namespace lw = lanewise;

// Later ranks get more, and the values span 60 binary orders of magnitude.
std::vector<double> share_of(std::int64_t rank, std::int64_t ranks) {
  constexpr std::int64_t count = 300'000;
  const auto start = [=](std::int64_t of) { return count * of * of / (ranks * ranks); };
  std::vector<double> items;
  for (std::int64_t i = start(rank); i < start(rank + 1); ++i)
    items.push_back(std::ldexp(static_cast<double>(i % 2001 - 1000) / 7, static_cast<int>(i % 61)));
  return items;
}

int main(int argc, char** argv) try {
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const std::vector<double> items = share_of(rank, ranks);

  lw::exact_accumulator own;
  own.add(lw::cpu{}, items);
  auto state = own.state();
  MPI_Allreduce(MPI_IN_PLACE, state.data(), state.size(), MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  const auto total = lw::exact_accumulator(state).round<double>();

  if (rank == 0) std::cout << std::hexfloat << total << '\n';
  MPI_Finalize();
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
