import numpy as np
import pandas as pd
import pytest
from scipy import stats

import dprime as dp


@pytest.fixture(scope="session")
def trials():
    """The simulated example, with a covariate of no effect."""
    frame = pd.read_csv(dp.example())
    return frame.assign(lag=np.random.default_rng(0).normal(500, 100, len(frame)).round(1))


@pytest.fixture(scope="session")
def rated(trials):
    formulas = ["d ~ condition + (condition | participant)", "* ~ 1 + (1 | participant)"]
    return dp.sample("uvsd", trials, formulas, draws=300, seed=1)


@pytest.fixture(scope="session")
def one_table():
    return dp.sample("1ht", dp.from_counts([75, 25, 30, 20]), draws=2000, seed=1)


@pytest.fixture(scope="session")
def people():
    """Simulated yes/no counts of eight participants."""
    rng = np.random.default_rng(3)
    hits, false_alarms = rng.binomial(30, stats.norm.cdf(rng.normal(0.7, 0.6, 8))), rng.binomial(30, 0.3, 8)
    counts = {"hits": hits, "misses": 30 - hits, "false_alarms": false_alarms}
    return pd.DataFrame({"participant": list("abcdefgh"), **counts, "correct_rejections": 30 - false_alarms})


@pytest.fixture(scope="session")
def varying_d(people):
    return dp.sample("evsd", people, "criterion ~ 1", draws=1000, seed=1)


@pytest.fixture(scope="session")
def exact(people):
    """The log marginal likelihood of some of `people` under `varying_d`'s model, by quadrature with SciPy."""
    grids = np.linspace(-2, 4.5, 105), (np.arange(100) + 0.5) * 0.04, np.linspace(-0.4, 1.4, 41)
    mean, sd, criterion = np.ix_(*grids)
    d, c = np.arange(-3, 7, 0.02), grids[2]
    spread = stats.norm.pdf(d, mean, sd) * 0.02
    logs = stats.norm.logcdf(np.broadcast_arrays(d[:, None] - c, c - d[:, None], -c, c))
    each = [
        np.log(spread @ np.exp(np.tensordot(row, logs, 1)) + 1e-300) for row in people.iloc[:, 1:].to_numpy()
    ]
    prior = stats.norm.logpdf(mean, 1, 1) + stats.norm.logpdf(criterion, 0.5, 1.5) + stats.expon.logpdf(sd)
    volume = np.prod([grid[1] - grid[0] for grid in grids])
    return lambda rows: np.log(np.exp(prior + sum(each[row] for row in rows) + 250).sum() * volume) - 250


@pytest.fixture(scope="session")
def on_grid():
    """The high-threshold model's prior is uniform in d and g. Gives them, and the likelihood of a table."""
    d, g = np.meshgrid(*[(np.arange(600) + 0.5) / 600] * 2)
    shares = np.stack([d + (1 - d) * g, (1 - d) * (1 - g), g, 1 - g], axis=-1)
    return d, g, lambda counts: np.exp(np.log(shares) @ counts)
