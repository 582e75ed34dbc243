"""Solving the Gaussian system of nested factors and the population coefficients, finest factor first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from dprime.engine.bayes.alike import Alike, alike, sums_by
from dprime.engine.bayes.information import DesignBlock, coupling


@dataclass(frozen=True, eq=False)
class NestedBlocks:
    """Blocks each nested in the next, ending with the population's."""

    members: tuple[int, ...]
    parent_level: Mapping[tuple[int, int], np.ndarray]  # each level's level in a coarser block
    cells: Alike  # in all these blocks
    blocks: Mapping[int, DesignBlock]  # with one cell of each kind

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
    return [_nest((*chain, population), blocks) for chain in chains or [[]]]


def _nest(members: tuple[int, ...], blocks: Sequence[DesignBlock]) -> NestedBlocks:
    cells = alike(key for m in members for key in (blocks[m].codes, *blocks[m].values))
    own = {m: blocks[m].at(cells.first) for m in members}
    parents = {(f, c): np.asarray(_parent_level(own[f], own[c])) for f, c in combinations(members, 2)}
    return NestedBlocks(members, parents, cells, own)


def eliminate(
    nest: NestedBlocks, information: np.ndarray, prior_precisions: Sequence[np.ndarray]
) -> Eliminated:
    blocks, information = nest.blocks, nest.cells.sums(information)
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
                couplings[a, b] -= sums_by(nest.parent_level[member, a], blocks[a].levels, explained)
    return Eliminated(nest, couplings, covariances)


def solve(system: Eliminated, right: Mapping[int, np.ndarray]) -> dict[int, np.ndarray]:
    """Right-hand sides and solutions have shape (levels, columns, sides)."""
    nest, reduced = system.nest, dict(right)
    for member in nest.members:
        own = system.covariances[member] @ reduced[member]
        for a in nest.above(member):
            passed = system.couplings[member, a].swapaxes(1, 2) @ own
            reduced[a] = reduced[a] - sums_by(nest.parent_level[member, a], len(reduced[a]), passed)
    solution: dict[int, np.ndarray] = {}
    for member in reversed(nest.members):
        given = sum(
            system.couplings[member, a] @ solution[a][nest.parent_level[member, a]]
            for a in nest.above(member)
        )
        solution[member] = system.covariances[member] @ (reduced[member] - given)
    return solution
