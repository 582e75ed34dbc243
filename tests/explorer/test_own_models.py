"""A user's model, and one added to the registry, get pages with no page code of their own."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import dprime as dp
from dprime.explorer.pages import pages
from dprime.models.registry import FAMILIES

TREE = """\
<b>old</b> hit d
<b>old</b> hit (1-d)*n
<b>old</b> mi"ss\\ (1-d)*(1-n)
new fa n
new cr 1-n
"""


@dp.define_model(
    dp.real("d", "sensitivity", start=1),
    dp.real("c", "the lower threshold"),
    dp.positive("gap", "the distance to the upper threshold"),
    dp.probability("lapse", "probability of a random rating", held_at=0.05),
)
def lapsing(d, c, gap, lapse):
    """Signal detection with lapses."""

    def ratings(mean):
        low, high = dp.pnorm(c - mean), dp.pnorm(c + gap - mean)
        return [lapse / 3 + (1 - lapse) * p for p in (low, high - low, 1 - high)]

    return {"noise": ratings(0), "signal": ratings(d)}


def panels(explorer):
    return explorer.page.eval_on_selector_all(".card:not([hidden]):has(.figure)", "c => c.map((e) => e.id)")


@pytest.mark.parametrize(
    ("name", "text", "shown", "estimates"),
    [
        ("my tree.eqn", TREE, ["tree", "bars", "likelihood"], {"d": 0.375, "n": 0.6}),
        (
            "sdt.model",
            "1 - pnorm(c - mu)\npnorm(c - mu)\n\n1 - pnorm(c)\npnorm(c)\n",
            ["bars", "likelihood"],
            {"mu": 0.421143, "c": -0.253347},
        ),
    ],
)
def test_a_model_file(serve, visit, tmp_path, name, text, shown, estimates):
    path = tmp_path / name
    path.write_text(text)
    address = serve(pages(dp.get_model(path), str(path)))
    explorer = visit(address)
    explorer.paste("75 25\n30 20")
    explorer.fit()
    assert panels(explorer) == shown
    assert explorer.page.locator("main b").count() == 0
    scene, variables = explorer.scene(), explorer.run_code()
    assert scene["named"] == pytest.approx(estimates, abs=1e-5)
    assert_allclose(variables["probabilities"], scene["probabilities"][0], atol=1e-9)
    assert variables["fit"].g2[0] == pytest.approx(0, abs=1e-6)


def test_a_tree_from_the_page_reads_an_upload_by_its_categories(explorer, shared_data):
    explorer.upload(shared_data / "models" / "2htsm.eqn", shared_data / "arnold2013_source_monitoring.csv")
    assert np.sum(explorer.scene()["observed"]) == 48 * 64
    assert explorer.fit()["status"] == "not_identified"


def test_a_faulty_model_file_gets_the_librarys_message(explorer, tmp_path):
    (tmp_path / "half.eqn").write_text("old hit d\nold miss (1-d)*g\n")
    with pytest.raises(dp.InputError) as refusal:
        dp.get_model(tmp_path / "half.eqn")
    explorer.drop(tmp_path / "half.eqn")
    assert explorer.scene()["notice"] == str(refusal.value)


def test_a_model_added_to_the_registry(serve, visit, monkeypatch):
    monkeypatch.setitem(FAMILIES, "lapsing", dp.get_model(lapsing).family)
    address = serve()
    explorer = visit(address, "model=lapsing&trials=2000")
    explorer.click("Use as data")
    assert explorer.fit()["estimates"]["d"]["value"] == pytest.approx(1, abs=0.2)
    assert explorer.texts(".slider label") == ["d", "c", "gap", "lapse"]
    assert panels(explorer) == ["bars", "roc"]
    expected = np.ravel(explorer.run_code()["probabilities"])
    assert_allclose(explorer.scene()["probabilities"][0], expected, atol=1e-9)
