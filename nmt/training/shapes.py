"""The few shapes that a GPU's batches are padded to. Each costs a CUDA graph, and its memory."""

from collections.abc import Sequence

import numpy as np

from nmt.training.buckets import Integers

_COST = np.array([1, 2])  # of a source and of a target position


def choose_shapes(widths: Sequence[Integers], most: int) -> Integers:
    """At most `most` shapes [N, 2], cheapest first, for batches of these source and target widths.

    The last holds any batch. The others are added one by one, each where it saves most padding.
    """
    shapes, counts = np.unique(widths, axis=0, return_counts=True)
    chosen, costs = [shapes.max(0)], shapes @ _COST
    paid = np.full(len(shapes), chosen[0] @ _COST)
    holds = (shapes[:, None] >= shapes).all(2)
    while len(chosen) < most:
        savings = (paid - costs[:, None]).clip(0) * holds
        if not savings.any():
            break
        best = (savings @ counts).argmax()
        chosen.append(shapes[best])
        paid -= savings[best]
    return np.array(sorted(chosen, key=lambda shape: shape @ _COST))


def fitting_shape(shapes: Integers, widths: Integers) -> Integers:
    return shapes[(shapes >= widths).all(1).argmax()]
