"""Totals the prices in each of three baskets, on a stream of PyTorch's. Needs a GPU."""

import lanewise as lw
import torch

prices = torch.tensor([2.5, 10, 5, 20], device="cuda")
bought = torch.tensor([0, 2, 3, 1], device="cuda")
basket_offsets = torch.tensor([0, 2, 2, 4], device="cuda")  # the second basket is empty

side = torch.cuda.Stream()
side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):  # both calls queue their work on `side`, and return at once
    paid = lw.take(prices, bought, mode="clip")
    totals = lw.segment_sum(paid, basket_offsets, mode="clip")
side.synchronize()
print(totals.tolist())  # [7.5, 0.0, 30.0]
