"""Random numbers that belong to a replicate, whichever batch or worker computes it."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from dprime.models.definition import Definition
from dprime.models.multinomial import draw_counts


class Purpose(IntEnum):
    """A replicate has independent numbers for each of these."""

    EFFECTS = 0
    RESPONSES = 1
    RESAMPLING = 2
    NULL_RESPONSES = 3
    SAMPLER = 4
    ORDER = 5


@dataclass(frozen=True, eq=False)
class Replicates:
    """Some replicates, each known by its series (such as a participant) and its number within that."""

    seed: int
    series: np.ndarray
    number: np.ndarray

    @classmethod
    def first(cls, seed: int) -> "Replicates":
        return cls(seed, np.zeros(1, np.int64), np.zeros(1, np.int64))

    def __len__(self) -> int:
        return len(self.number)

    def generators(self, purpose: Purpose) -> Iterator[np.random.Generator]:
        """Each replicate's generator, good until the next is taken.

        Philox counts, so moving to another replicate's numbers costs far less than seeding anew.
        """
        bits = np.random.Philox(self.seed)
        generator, counter = np.random.Generator(bits), [0, int(purpose), 0, 0]
        position = {"counter": counter, "key": bits.state["state"]["key"].tolist()}
        state = {**bits.state, "state": position, "buffer": [0] * 4}
        for counter[2], counter[3] in zip(self.number.tolist(), self.series.tolist(), strict=True):
            bits.state = state  # type: ignore[assignment]
            yield generator

    def counts(
        self,
        purpose: Purpose,
        definition: Definition,
        weights: np.ndarray,
        trials: np.ndarray,
        sizes: np.ndarray,
    ) -> np.ndarray:
        """Multinomial counts, shaped like `weights` (cells, categories), from `trials` (cells, trees).

        The first `sizes[0]` cells are the first replicate's, and so on. Weights need not sum to one.
        """
        ends = np.cumsum(sizes).tolist()
        each = zip(self.generators(purpose), map(slice, [0, *ends], ends), strict=True)
        return draw_counts(each, trials, weights, definition.tree_of_category)
