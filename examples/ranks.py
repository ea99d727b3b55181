"""A sum with the same bits from any number of ranks: torchrun --nproc-per-node 3 ranks.py"""

import lanewise as lw
import torch
import torch.distributed as dist


def sum_over_ranks(share: torch.Tensor) -> float:
    own = lw.ExactAccumulator()
    own.add(share)
    state = torch.from_numpy(own.state())
    dist.all_reduce(state)
    return float(lw.ExactAccumulator(state).round())


def main() -> None:
    dist.init_process_group("gloo")
    i = torch.arange(dist.get_rank(), 300_000, dist.get_world_size())
    total = sum_over_ranks((i % 2001 - 1000).double() / 7 * 2 ** (i % 61))
    if dist.get_rank() == 0:
        print(total.hex())
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
