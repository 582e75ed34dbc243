from contextlib import suppress
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from dprime.engine.calculus import jacobian, substitute
from dprime.engine.evaluation import evaluate
from dprime.engine.expression import exp, log, symbol
from dprime.errors import InputError
from dprime.formulas.specification import specify
from dprime.inference.fit import fit
from dprime.models.definition import Definition, Tree
from dprime.models.family import family
from dprime.models.parameters import probability
from dprime.models.registry import get_model

UVSD = get_model("uvsd", n_ratings=5)


def coins(names):
    parameters = tuple(map(probability, names))
    trees = tuple(Tree(p.name, (f"{p.name}+", f"{p.name}-"), (p.symbol, 1 - p.symbol)) for p in parameters)
    return family("coins", "Coins", "")(lambda: Definition(parameters, trees))()


COINS = coins("abcde")


def restricted(text, model=COINS, formulas=(), hierarchical=False):
    return specify(model, None, formulas, text, hierarchical=hierarchical)


def names(specification):
    return [parameter.name for parameter in specification.free]


def at(specification, free):
    values = evaluate(
        list(specification.values.values()), dict(zip(map(symbol, names(specification)), free, strict=True))
    )
    return dict(zip(specification.values, values.T, strict=True))


def prior_draws(specification, n):
    rng = np.random.default_rng(3)
    return at(
        specification,
        [
            evaluate([p.link.to_natural(p.symbol)], {p.symbol: rng.normal(p.prior.mean, p.prior.sd, n)})[:, 0]
            for p in specification.free
        ],
    )


def test_equalities_join_transitively():
    specification = restricted("a = b\nb = c; d = e # a comment; a = 1\n1/4 == e")
    assert names(specification) == ["c"]
    assert at(specification, [0.7]) == {"a": 0.7, "b": 0.7, "c": 0.7, "d": 0.25, "e": 0.25}


def test_naming_frees_a_held_parameter_but_a_star_does_not():
    model = get_model("sdt_yn")
    assert names(restricted((), model, "* ~ 1")) == ["d", "criterion"]
    assert names(restricted("sdratio > 1", model)) == ["d", "criterion", "sdratio"]
    assert at(restricted("sdratio = 1.25; bias = -1", model), [2]) == {"d": 2, "bias": -1, "sdratio": 1.25}


def test_equal_parameters_keep_the_narrower_range_and_the_formula():
    assert "sdratio" in names(restricted("sdratio = d", UVSD))
    assert str(restricted("a = b", formulas="a ~ group").formulas["a"]) == "a ~ group"


def test_files_are_read_once_and_errors_name_the_line(tmp_path):
    path = tmp_path / "model.restr"
    path.write_bytes(b"\xef\xbb\xbf\r\n# Br\xf6der\r\na < b\r\n\r\nc = 0\r\n")
    specification = restricted(str(path))
    assert specification.restriction_texts == ("a < b", "c = 0")
    assert restricted(specification.restriction_texts).values == restricted([path]).values
    path.write_text("a = b\n\nc = = d")
    with pytest.raises(InputError, match="line 3, character 5"):
        restricted(path)


def test_public_restriction_files(shared_data):
    model = coins(["Do", "Dn", *(f"G{k}" for k in range(1, 6)), *(f"{p}{k}" for p in "cr" for k in range(5))])
    files = [f for f in (shared_data / "models").iterdir() if f.suffix in (".restr", ".ineq", ".equal")]
    removed = {file.name: 17 - len(restricted(file, model).free) for file in files}
    assert sorted(removed.values()) == [0, 1, 1, 1, 1, 4, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a = 0.5; b = 0.6; a = b", "both 0.5 and 0.6"),
        ("a = 0.5 = 0.6", "0.5 is not 0.6"),
        ("a = bb", 'character 5: There is no parameter "bb". Did you mean "b"'),
        ("a = 1.5", "between 0 and 1"),
        ("a < 50", "between 0 and 1"),
        ("a = 1/0", "finite"),
        ("a = 0,5", "not expected"),
        ("a < b < c; c < a", "already below"),
        ("a = b; a < b", "are equal"),
        ("a = 0.6; b = 0.4; a < b", "0.6 be less than 0.4"),
        ("0.6 < a < b < 0.4", "no room"),
        ("a < c; a < d; b < c; b < d", "cannot be fitted"),
        ("missing.restr", "no restriction file"),
    ],
)
def test_bad_restrictions(text, message):
    with pytest.raises(InputError, match=message):
        restricted(text)


ORDERS = {
    "a < b < c < d < e": lambda a, b, c, d, e: (a <= b) & (b <= c) & (c <= d) & (d <= e),
    "0.9 > a >= b > 0.2; c < 0.5": lambda a, b, c, **_: (a <= 0.9) & (b <= a) & (b >= 0.2) & (c <= 0.5),
    "a < b < d; a < c < d": lambda a, b, c, d, **_: (a <= b) & (a <= c) & (b <= d) & (c <= d),
    "a < b < c; b < d; a < e": lambda a, b, c, d, e: (a <= b) & (b <= c) & (b <= d) & (a <= e),
    "a < c < d; b < c": lambda a, b, c, d, **_: (a <= c) & (b <= c) & (c <= d),
}


@pytest.mark.parametrize("text", ORDERS)
def test_default_priors_are_uniform_over_the_ordered_region(text):
    drawn = prior_draws(restricted(text, hierarchical=True), 4000)
    assert ORDERS[text](**drawn).all()
    cube = dict(zip("abcde", np.random.default_rng(4).random((5, 400_000)), strict=True))
    inside = ORDERS[text](**cube)
    for name in "abcde":
        assert stats.ks_2samp(drawn[name], cube[name][inside]).pvalue > 0.001


@pytest.mark.parametrize("text", ORDERS)
def test_every_corner_of_the_box_keeps_the_order_with_finite_slopes(text):
    specification = restricted(text)
    corners = np.array(np.meshgrid(*(p.bounds for p in specification.free))).reshape(5, -1)
    values = {name: value.round(12) for name, value in at(specification, corners).items()}
    assert ORDERS[text](**values).all()
    assert (values["a"] == values["b"]).any()
    free = [p.symbol for p in specification.free]
    slopes = evaluate(
        jacobian(list(specification.values.values()), free), dict(zip(free, corners, strict=True))
    )
    assert np.isfinite(slopes).all()


@settings(max_examples=150)
@given(st.lists(st.tuples(*[st.sampled_from([*"abcde", 0.3, 0.6])] * 2), min_size=1, max_size=5))
def test_any_accepted_order_covers_exactly_its_region(pairs):
    with suppress(InputError):
        specification = restricted([f"{left} < {right}" for left, right in pairs])
        rng = np.random.default_rng(5)
        box = [np.interp(rng.beta(0.3, 0.3, 3000), (0, 1), p.bounds) for p in specification.free]
        reached, cube = at(specification, box), dict(zip("abcde", rng.random((5, 50_000)), strict=True))
        assert all(np.all(reached.get(x, x) <= reached.get(y, y) + 1e-12) for x, y in pairs)
        inside = np.ones(50_000, bool)
        for x, y in pairs:
            inside &= cube.get(x, x) <= cube.get(y, y)
        for weights in rng.normal(size=(4, 5)):
            furthest = (weights @ np.array(list(cube.values()))[:, inside]).max()
            assert (weights @ np.array(list(reached.values()))).max() > furthest - 0.1


def test_orders_of_unbounded_parameters():
    specification = restricted("0 < criterion < d; sdratio < 1", UVSD, hierarchical=True)
    drawn = prior_draws(specification, 2000)
    assert names(specification)[:3] == ["d_step", "criterion", "sdratio"]
    assert ((drawn["criterion"] > 0) & (drawn["criterion"] < drawn["d"]) & (drawn["sdratio"] < 1)).all()
    assert np.median(drawn["criterion"]) == pytest.approx(
        stats.truncnorm(-1 / 3, np.inf, 0.5, 1.5).median(), 0.1
    )


def test_ordered_gaps_can_both_be_zero():
    specification = restricted("delta1 < delta2", UVSD)
    assert specification.free[3].is_log_width
    (gap,) = specification.express([exp(symbol("delta2"))])
    width, step = symbol("width"), symbol("delta2_step")
    (gap,) = substitute([gap], {symbol("delta1"): log(width)})
    assert evaluate([gap, *jacobian([gap], [width, step])], {width: 0, step: 0}).tolist() == [0, 1, 1]


def test_formulas_on_ordered_parameters():
    shared = restricted("a < b", formulas="a + b ~ group", hierarchical=True)
    assert [str(shared.formulas[name]) for name in ("a_step", "b_step")] == [
        "a_step ~ group",
        "b_step ~ group",
    ]
    assert str(restricted("a < b", formulas="b_step ~ group").formulas["b_step"]) == "b_step ~ group"
    assert restricted("a < 0.5", formulas="a ~ x").free[0].bounds == (0, 0.5)
    with pytest.raises(InputError, match="in their place: a and b_step"):
        restricted("a < b", formulas="b ~ group")
    with pytest.raises(InputError, match=r"held at 0\.5"):
        restricted("a = 0.5", formulas="a ~ group")


SIDES = st.sampled_from(
    ["d", "criterion", "sdratio", "delta1", "delta2", "0", "-1", "1e-9", "1", "40", "1e6", "-1e6", "1e300"]
)
CLAUSES = st.builds("{} {} {}".format, SIDES, st.sampled_from(["=", "<", ">=", "≤"]), SIDES)


@settings(max_examples=400)
@given(st.lists(CLAUSES, max_size=4) | st.text("d01.e/=<>-#;`\n\0 ", max_size=10), st.booleans())
def test_any_text_gives_a_specification_or_an_input_error(text, hierarchical):
    with suppress(InputError):
        specification = restricted(text, UVSD, hierarchical=hierarchical)
        assert np.isfinite([p.link.from_natural(p.initial) for p in specification.free]).all()
        assert np.isfinite(list(at(specification, [p.initial for p in specification.free]).values())).all()
        assert all(p.prior.sd > 0 for p in specification.free)


def test_an_order_gives_the_published_fit(shared_data):
    """Bröder and Schütz (2009), each participant, with guessing that rises with the base rate (MPTinR)."""
    counts = pd.read_csv(shared_data / "broeder2009_yesno_bias.csv", dtype={"participant": str})
    wide = counts.pivot(
        index="participant", columns=["percent_old", "stimulus"], values=["said_old", "said_new"]
    )
    model = get_model(shared_data / "models" / "5points.2htm.model")
    order = product((10, 25, 50, 75, 90), ("old", "new"), ("said_old", "said_new"))
    wide = wide[[(answer, rate, stimulus) for rate, stimulus, answer in order]]
    table = wide.set_axis(model.definition.categories, axis=1).reset_index()
    fits = fit(
        model,
        table,
        by="participant",
        restrict=shared_data / "models" / "broeder.2htm.ineq",
        intervals="wald",
    )
    assert sum(one["g2"] for one in fits.to_dict()["fits"]) == pytest.approx(139.1176, abs=1e-3)
