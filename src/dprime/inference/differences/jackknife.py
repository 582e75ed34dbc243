"""Variances from how estimates change when one unit, such as an item, is left out."""

from dataclasses import dataclass

import numpy as np

from dprime.data.trials import renumbered
from dprime.tasks.measures.formulas import quietly


def _summed(codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.stack([np.bincount(codes, column) for column in values.T], axis=1)


def _products(values: np.ndarray) -> np.ndarray:
    return values.T @ values


@dataclass(frozen=True, eq=False)
class Jackknife:
    """One entry for each row of a table and each unit that has trials in it."""

    row: np.ndarray
    unit: np.ndarray
    change: np.ndarray  # in the row's estimate, without the unit
    class_size: np.ndarray  # the row's trials of the unit's class

    @quietly
    def variances(self, rows: int) -> tuple[np.ndarray, np.ndarray]:
        """Each row's variance, and its number of units."""
        units, total, squares = (np.bincount(self.row, x, rows) for x in (None, self.change, self.change**2))
        return (units - 1) / units * (squares - total**2 / units), units

    def covariance(self, rows: int) -> np.ndarray:
        """Between all rows, of which there are few. For areas and one trial a unit, it is DeLong's."""
        unit, units = renumbered(self.unit, self.unit.max() + 1)
        changes = np.zeros((units, rows))
        changes[unit, self.row] = self.change * np.sqrt(1 - 1 / self.class_size)
        return _products(changes)

    def of_sums(self, weights: np.ndarray) -> np.ndarray:
        """The summed products of the changes in weighted sums of the rows."""
        return _products(_summed(self.unit, self.change[:, None] * weights[self.row]))

    def between_participants(
        self, weights: np.ndarray, participant: np.ndarray, group: np.ndarray
    ) -> tuple[np.ndarray, int]:
        """What the units add to the covariance of a sum of groups' means, and how many units there are.

        The spread of a group's participants has all but their mean covariance with each other. Each row has
        its `weights` in the contrasts, its `participant`, and its `group`, which is -1 if it is not used.
        """
        used = group[self.row] >= 0
        row = self.row[used]
        unit, units = renumbered(self.unit[used], self.unit.max() + 1)
        scores = self.change[used, None] * weights[row]

        def covariance(own: np.ndarray | slice, owner: np.ndarray) -> np.ndarray:
            """The sum of each owner's jackknife covariance."""
            pair = renumbered(owner * units + unit[own], (owner.max() + 1) * units)[0]
            spread = _products(_summed(pair, scores[own])) - _products(_summed(owner, scores[own])) / units
            return spread * (units - 1) / units

        shared = covariance(slice(None), np.zeros_like(row))
        for own in (group[row] == one for one in np.unique(group[row])):
            people = participant[row[own]]
            size = np.count_nonzero(np.bincount(people))
            shared += (covariance(own, 0 * people) - size * covariance(own, people)) / max(size - 1, 1)
        return shared, len(np.unique(unit[self.change[used] != 0]))
