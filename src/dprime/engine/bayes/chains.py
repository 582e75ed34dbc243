"""Several chains that run side by side, and share their tuning."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dprime.engine.bayes.density import Density
from dprime.engine.bayes.trajectories import STATISTICS, Run, advance, new_chain
from dprime.engine.loop_cache import bind_loop
from dprime.engine.threads import run_all, stop_flag

Progress = Callable[[str, int, int], None]  # the phase, and the draws done and wanted in it
USUAL_LENGTH = 2.0  # of a trajectory. A standard normal has forgotten its start at π/2, and turns back at π
_OVER_A_RUN: dict[str, Callable[..., np.ndarray]] = {
    "acceptance_rate": np.mean,
    "n_steps": np.sum,
    "diverging": np.max,
    "thinning": np.sum,
}


@dataclass(frozen=True, eq=False)
class Draws:
    values: np.ndarray  # (chains, draws, size), laid out as `Hierarchy.split` says
    statistics: np.ndarray  # (chains, draws, STATISTICS)
    warmup: int  # the draws of each chain that came before
    interrupted: bool

    def __len__(self) -> int:
        return self.values.shape[1]

    def statistic(self, name: str) -> np.ndarray:
        return self.statistics[..., STATISTICS.index(name)]

    def thinned(self, every: int) -> "Draws":
        """The last of each run of draws, with the steps and any divergence of the whole run."""
        if every == 1:
            return self
        count, length = len(self.values), len(self) // every
        runs = self.statistics[:, : length * every].reshape(count, length, every, len(STATISTICS))
        statistics = runs[:, :, -1].copy()
        for name, combine in _OVER_A_RUN.items():
            statistics[..., STATISTICS.index(name)] = combine(runs[..., STATISTICS.index(name)], axis=2)
        return replace(self, values=self.values[:, every - 1 :: every], statistics=statistics)


class Chains:
    """Each chain has its own random numbers, so the draws do not depend on the number of cores."""

    def __init__(self, count: int, seed: int, progress: Progress) -> None:
        self.count, self.progress = count, progress
        self.done = 0
        self._streams = [chain.spawn(2) for chain in np.random.default_rng(seed).spawn(count)]
        self._seconds_a_draw = 0.0

    def start(self, density: Density, scatter: float = 1.0, step_size: float = 0.4) -> None:
        """At independent draws from the approximation."""
        self.density, self.scale, self.length = density, density.scale, USUAL_LENGTH
        self._chains = []
        for normals, uniforms in self._streams:
            position = density.centre + scatter * density.scale * normals.standard_normal(len(self.scale))
            self._chains.append(new_chain(density.program, position, step_size, uniforms))

    @property
    def step_size(self) -> float:
        return float(self._chains[0].step_size[0])

    @step_size.setter
    def step_size(self, value: float) -> None:
        for chain in self._chains:
            chain.step_size[0] = value

    def adapt(self, draws: int, acceptance: float) -> Draws:
        """Move the step size towards an acceptance rate."""
        result = self._run(self.room(draws), acceptance, False, "Warming up", 0, draws)
        if result.interrupted:
            raise KeyboardInterrupt
        self.step_size = float(np.exp(np.mean([np.log(chain.step_size[0]) for chain in self._chains])))
        self._adapted = draws
        return result

    def spreads(self) -> tuple[np.ndarray, np.ndarray]:
        """The SDs of the positions and of the gradients, during the last adaptation."""
        moments = np.mean([chain.moments for chain in self._chains], axis=0) / self._adapted
        positions, gradients = np.sqrt(np.maximum(moments[1::2] - moments[::2] ** 2, 0))
        return positions, gradients

    def room(self, draws: int) -> np.ndarray:
        return np.empty((self.count, draws, len(self.scale)))

    def sample(self, values: np.ndarray, kept: int = 0, wanted: int = 0, positions: bool = False) -> Draws:
        """Fills `values`, or after Ctrl-C as much as all chains have reached.

        Progress is shown from `kept` draws towards `wanted`.
        """
        return self._run(values, 0.0, positions, "Sampling", kept, wanted or values.shape[1])

    def _run(
        self, values: np.ndarray, acceptance: float, positions: bool, phase: str, kept: int, wanted: int
    ) -> Draws:
        (count, draws, _), began = values.shape, time.perf_counter()
        statistics = np.empty((count, draws, len(STATISTICS)))
        run = Run(self.density.program, self.scale, acceptance, self.length, int(positions), stop_flag())

        def task(index: int) -> Callable[[], None]:
            loop = bind_loop(advance, run, self._chains[index], values[index], statistics[index])

            def work() -> None:
                self._streams[index][0].standard_normal(out=values[index])
                loop()

            return work

        def reached() -> Sequence[int]:
            return [int(chain.progress[0]) for chain in self._chains]

        def tick() -> None:
            self.progress(phase, kept * count + sum(reached()), wanted * count)

        for chain in self._chains:
            chain.progress[0], chain.moments[:] = 0, 0
        try:
            # In a long run all chains advance together, so that each has draws if it is interrupted.
            run_all([task(i) for i in range(count)], run.stop, tick, self._seconds_a_draw * draws > 0.3)
        except KeyboardInterrupt:
            run.stop[0] = 1
        length, before = min(reached()), self.done
        self.done, self._seconds_a_draw = before + length, (time.perf_counter() - began) / draws
        return Draws(values[:, :length], statistics[:, :length], before, bool(run.stop[0]))
