"""Trains a toy recommender: a user is the sum of the films that they watched.

The same calls take arrays of PyTorch, CuPy or JAX. The gradient is correctly rounded, so it has the
same bits on a GPU, and for any order of the users.
"""

from typing import Any

import lanewise as lw
import numpy as np

films = np.zeros((5, 2), np.float32)  # an embedding for each
watched = np.array([0, 3, 3, 1, 4, 2, 4])  # three users' films, one user after the other
offsets = np.array([0, 2, 5, 7])
user_of_item = np.repeat(np.arange(3), np.diff(offsets))
tastes = np.array([[1, 0], [0, 1], [1, 1]], np.float32)  # what each user should come out as


def gradient_of_table(gradient_of_users: Any) -> Any:
    per_item = lw.take(gradient_of_users, user_of_item, axis=0)
    return lw.bincount(watched, len(films), weights=per_item)


for _ in range(100):
    errors = lw.bag_sum(films, watched, offsets) - tastes
    films -= 0.2 * gradient_of_table(errors)

print(np.abs(lw.bag_sum(films, watched, offsets)).round(3).tolist())
