"""The Python on the page runs as it is, and gives the page's values."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from dprime.models.registry import FAMILIES


def assert_code_gives_the_pages_values(explorer):
    scene, variables = explorer.scene(), explorer.run_code()
    names = {"probabilities": "probabilities", "thresholds": "thresholds", "mean_ratings": "means"}
    for name in {"probabilities"} | (names.keys() & variables.keys()):
        assert_allclose(np.ravel(variables[name]), np.ravel(scene[names[name]]), 0, 1e-9)
    if scene["area"]:
        assert np.ravel(variables["area"])[0] == pytest.approx(scene["area"], abs=1e-9)
    if scene["goodness"]:
        assert variables["loglik"] == pytest.approx(scene["goodness"]["loglik"], abs=1e-7)
    return variables


def test_the_code_follows_the_controls_and_is_copied(explorer, capsys):
    variables = explorer.run_code()
    assert str(variables["probabilities"]) in capsys.readouterr().out
    values = variables["values"]
    deltas = [values[f"delta{j}"] for j in range(1, 5)]
    assert_allclose([values["criterion"], *deltas], [0.5, -0.083, -0.371, -0.371, -0.083], atol=5e-4)
    explorer.choose("n_ratings", 5)
    explorer.choose("dist", "logistic")
    explorer.type("sdratio", 1.4)
    explorer.type("threshold 4", 2.5)
    variables = assert_code_gives_the_pages_values(explorer)
    assert variables["thresholds"][3] == pytest.approx(2.5)
    assert variables["counts"].sum(axis=1).tolist() == [100, 100]
    assert "sdratio" in variables["fit"].to_frame()
    explorer.click("Copy code")
    assert explorer.page.evaluate("navigator.clipboard.readText()") == explorer.page.text_content("#code")


@pytest.mark.parametrize(
    "view",
    [
        *(f"model={name}" for name in FAMILIES),
        "model=sdt_yn&conditions=3&fixed=",
        "model=1ht&conditions=2",
        "model=ght&conditions=2&equal=dn:ds",
        "model=uvsd&p.sdratio=1.25&fixed=sdratio",
    ],
)
def test_every_page_simulates_fits_and_shows_code_that_does_the_same(explorer, view):
    explorer.follow(f"{view}&trials=4000")
    explorer.click("Use as data")
    before = explorer.scene()["goodness"]["g2"]
    fit = explorer.fit()
    assert explorer.scene()["goodness"]["g2"] == pytest.approx(fit["g2"], abs=1e-5)
    assert fit["g2"] < before
    again = assert_code_gives_the_pages_values(explorer)["fit"]
    assert (again.g2[0], again.df[0]) == (pytest.approx(fit["g2"], abs=1e-5), fit["df"])
