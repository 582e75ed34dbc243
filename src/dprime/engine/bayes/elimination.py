"""Solving the Gaussian system of nested factors and the population coefficients, finest factor first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from dprime.engine.bayes.information import DesignBlock, coupling


@dataclass(frozen=True, eq=False)
class NestedBlocks:
    """Blocks each nested in the next, ending with the population's."""

    members: tuple[int, ...]
    parent_level: Mapping[
        tuple[int, int], np.ndarray
    ]  # for each level of a block, its level in a coarser one

    def above(self, member: int) -> tuple[int, ...]:
        return self.members[self.members.index(member) + 1 :]


@dataclass(frozen=True, eq=False)
class Eliminated:
    nest: NestedBlocks
    couplings: Mapping[tuple[int, int], np.ndarray]  # of the data, once the finer blocks are integrated out
    covariances: Mapping[int, np.ndarray]  # of each level's values, given the coarser blocks


def _parent_level(fine: DesignBlock, coarse: DesignBlock) -> np.ndarray | None:
    parent = np.zeros(fine.levels, np.int64)
    parent[fine.codes] = coarse.codes
    return parent if (parent[fine.codes] == coarse.codes).all() else None


def find_nests(blocks: Sequence[DesignBlock]) -> list[NestedBlocks]:
    """Factors in different nests are crossed, or treated as if they were."""
    population = len(blocks) - 1
    chains: list[list[int]] = []
    for index in sorted(range(population), key=lambda index: -blocks[index].levels):
        home = next((c for c in chains if _parent_level(blocks[c[-1]], blocks[index]) is not None), None)
        if home is None:
            chains.append(home := [])
        home.append(index)
    nests = []
    for chain in chains or [[]]:
        members = (*chain, population)
        pairs = [(fine, coarse) for k, fine in enumerate(members) for coarse in members[k + 1 :]]
        nests.append(
            NestedBlocks(members, {(f, c): np.asarray(_parent_level(blocks[f], blocks[c])) for f, c in pairs})
        )
    return nests


def _sum_into(values: np.ndarray, level: np.ndarray, levels: int) -> np.ndarray:
    if levels == 1:
        return values.sum(axis=0, keepdims=True)
    sums = np.zeros((levels, *values.shape[1:]))
    np.add.at(sums, level, values)
    return sums


def eliminate(
    nest: NestedBlocks,
    blocks: Sequence[DesignBlock],
    information: np.ndarray,
    prior_precisions: Sequence[np.ndarray],
) -> Eliminated:
    couplings = {
        (a, b): coupling(blocks[a], blocks[b], information) for a in nest.members for b in (a, *nest.above(a))
    }
    covariances = {}
    for member in nest.members:
        covariances[member] = np.linalg.inv(couplings[member, member] + prior_precisions[member])
        for a in nest.above(member):
            regression = couplings[member, a].swapaxes(1, 2) @ covariances[member]
            for b in (a, *nest.above(a)):
                explained = regression @ couplings[member, b]
                couplings[a, b] -= _sum_into(explained, nest.parent_level[member, a], blocks[a].levels)
    return Eliminated(nest, couplings, covariances)


def solve(system: Eliminated, right: Mapping[int, np.ndarray]) -> dict[int, np.ndarray]:
    """Right-hand sides and solutions have shape (levels, columns, sides)."""
    nest, reduced = system.nest, dict(right)
    for member in nest.members:
        own = system.covariances[member] @ reduced[member]
        for a in nest.above(member):
            passed = system.couplings[member, a].swapaxes(1, 2) @ own
            reduced[a] = reduced[a] - _sum_into(passed, nest.parent_level[member, a], len(reduced[a]))
    solution: dict[int, np.ndarray] = {}
    for member in reversed(nest.members):
        given = sum(
            system.couplings[member, a] @ solution[a][nest.parent_level[member, a]]
            for a in nest.above(member)
        )
        solution[member] = system.covariances[member] @ (reduced[member] - given)
    return solution
