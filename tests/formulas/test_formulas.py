import subprocess
import sys
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from formulaic import model_matrix
from hypothesis import given, settings
from hypothesis import strategies as st

from dprime.data.tables.labels import labelled
from dprime.errors import InputError
from dprime.formulas.binding import bind
from dprime.formulas.specification import specify
from dprime.models.registry import get_model
from dprime.tasks.registry import task_for


def matrix(design):
    return design.fixed[0].patterns[design.fixed[0].codes]


def bound(formula, cells, like=None):
    return bind(specify(get_model("sdt_yn"), None, formula, hierarchical=True), pd.DataFrame(cells), like)


def same_span(first, second):
    ranks = [
        np.linalg.matrix_rank(m / np.linalg.norm(m, axis=0)) for m in (first, second, np.c_[first, second])
    ]
    return first.shape == second.shape and ranks == [first.shape[1]] * 3


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        *(
            (text, text)
            for text in ("a", "0 + b", "b - 1", "a*b", "0 + a:b", "a/b", "x*a", "a:x", "a*b*c - a:b:c")
        ),
        *((text, text) for text in ("0 + a + b", "log(x) + log10(z + 9) + exp(z)", "center(x) * scale(z)")),
        ("sqrt(x) + abs(z - 3)", "np.sqrt(x) + np.abs(z - 3)"),
        ("(a + b + c)^2", "(a + b + c)**2"),
        ("z + I(z^2) + I(-z^-2 / (1 + x) - 3)", "z + I(z**2) + I(-z**-2 / (1 + x) - 3)"),
        ("C(b, sum) * C(a, contr.sum)", "C(b, contr.sum) * C(a, contr.sum)"),
        ("C(b, ref='v')", "C(b, contr.treatment('v'))"),
    ],
)
def test_columns_equal_formulaic(build, ours, theirs):
    _, cells, design = build(f"d ~ {ours}")
    expected = np.asarray(model_matrix(theirs, cells), float)
    distances = np.abs(matrix(design)[:, :, None] - expected[:, None, :]).max(axis=0)
    assert distances.shape[0] == distances.shape[1]
    assert distances.min(axis=0).max() < 1e-9


TERMS = st.recursive(
    st.sampled_from(["a", "b", "c", "x", "z"]),
    lambda inner: st.builds("({} {} {})".format, inner, st.sampled_from("+*:"), inner),
    max_leaves=6,
)


@given(st.sampled_from(["1", "0"]), TERMS)
def test_any_formula_spans_what_formulaic_spans(build, intercept, terms):
    _, cells, design = build(f"d ~ {intercept} + {terms}")
    expected = np.asarray(model_matrix(f"{intercept} + {terms}", cells), float)
    assert same_span(matrix(design), expected)
    assert same_span(matrix(design) @ design.fixed[0].to_raw, expected)


def test_polynomials_are_formulaic_s_with_unit_sd(build):
    _, cells, design = build("d ~ poly(x, 3)")
    expected = np.asarray(model_matrix("0 + poly(x, 3)", cells)) * np.sqrt(len(cells) - 1)
    np.testing.assert_allclose(matrix(design)[:, 1:], expected, atol=1e-9)


@pytest.mark.parametrize(
    ("right", "terms", "per_level"),
    [
        ("1", ["Intercept"], True),
        ("0 + C(percent_old)", [f"percent old={p}" for p in (10, 25, 50, 90)], True),
        ("`percent old`", ["Intercept", "percent old"], False),
        ("A * X", ["Intercept", "a=shallow", "x", "a=shallow:x"], False),
        ("C(percent_old, ref=25.0)", ["Intercept", *(f"percent old={p}" for p in (10, 50, 90))], False),
        ("C(a, sum) + log(x + 1)", ["Intercept", "sum(a)=deep", "log(x+1)"], False),
        ("a + C(a)", ["Intercept", "a=shallow"], False),
    ],
)
def test_term_names(build, right, terms, per_level):
    fixed = build(f"d ~ {right}")[2].fixed[0]
    assert (list(fixed.terms), fixed.per_level) == (terms, per_level)


def test_combinations_that_never_occur_are_dropped(build):
    fixed = build("d ~ 0 + study:participant")[2].fixed[0]
    assert fixed.terms[1:3] == ("study=one:participant=12", "study=two:participant=p3")
    assert fixed.per_level
    assert list(fixed.settings["participant"]) == ["012", "12", "p3", "p4"]
    np.testing.assert_array_equal(fixed.patterns, np.eye(4))


def test_group_terms(build):
    formulas = ["d ~ 1 + (1 + x | p | participant) + (b || study/c)", "criterion ~ (1 | p | participant)"]
    _, cells, design = build([*formulas, "delta1 ~ 1 + (a | participant) + (1 | c:study)"])
    participant, study, nested = design.groupings
    assert [(e.parameter, e.term) for e in participant.effects] == [
        *[("d", "Intercept"), ("d", "x"), ("criterion", "Intercept")],
        *[("delta1", "Intercept"), ("delta1", "a=shallow"), ("delta2", "Intercept")],
    ]
    assert participant.blocks == ((0, 1, 2), (3, 4), (5,))
    assert participant.effects[0].values is None
    np.testing.assert_array_equal(participant.effects[1].values, cells["x"])
    assert (study.name, study.blocks) == ("study", ((0,), (1,), (2,)))
    assert (nested.name, len(nested.effects)) == ("study:c", 4)
    assert [nested.levels[k] for k in nested.codes] == [
        f"{s}:{c}" for s, c in zip(cells.study, cells.c, strict=True)
    ]


def test_which_parameters_get_which_formula(data, build):
    def texts(*arguments, **options):
        return [str(formula) for formula in build(*arguments, **options)[0].formulas.values()]

    assert texts("d ~ 1")[:2] == ["d ~ 1", "criterion ~ 1 + (1 | participant)"]
    assert texts("* ~ a; d + bias ~ b", hierarchical=False) == [
        "d ~ b",
        "bias ~ b",
        "delta1 ~ a",
        "delta2 ~ a",
    ]
    assert texts({"sdratio": "~ a +\n b  # why"}, hierarchical=False)[2] == "sdratio ~ a +  b"
    alone = replace(data, rows=data.rows.assign(participant=labelled(np.zeros(len(data.rows), int), ["one"])))
    assert specify(get_model("evsd"), alone, hierarchical=True).columns == ()


def test_the_design_carries_over_to_new_cells(build):
    specification, cells, design = build(
        "d ~ b * scale(x) + poly(z, 2) + C(percent_old, sum) + (a | participant)"
    )
    chosen = [200, 7, 7, 31]
    part = bind(specification, cells.iloc[chosen].astype({"b": str, "percent old": float}), like=cells)
    assert part.fixed[0].terms == design.fixed[0].terms
    np.testing.assert_allclose(matrix(part), matrix(design)[chosen])
    np.testing.assert_allclose(part.fixed[0].to_raw, design.fixed[0].to_raw)
    np.testing.assert_array_equal(part.groupings[0].codes, design.groupings[0].codes[chosen])
    assert bind(specification, cells.drop(columns="participant"), like=cells).groupings == ()


def test_new_cells_may_have_new_numbers_but_no_new_levels(build):
    specification, cells, _ = build("d ~ center(percent_old) + b", hierarchical=False)
    new = pd.DataFrame({"percent old": [100], "b": ["W"]})
    np.testing.assert_allclose(matrix(bind(specification, new, like=cells)), [[1, 100 - 43.75, 0, 1]])
    with pytest.raises(InputError, match='no level of "b" called "q"'):
        bind(specification, new.assign(b="q"), like=cells)
    seen = pd.DataFrame({"a": ["1", "2"], "b": ["u", "v"]})
    with pytest.raises(InputError, match="nothing about the combination a=1, b=v"):
        bound("d ~ 0 + C(a):b", {"a": ["1"], "b": ["v"]}, like=seen)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("d ~ a + + b", 'character 9: "\\+" is not expected'),
        ("d ~ a + (1 | participant", '"\\)" is missing'),
        ("d ~ partcipant", 'Did you mean "participant"'),
        ("dd ~ a", 'Did you mean "d"'),
        ("d = a", "not expected"),
        ("d ~ x^2", "write I"),
        ("d ~ 0", "No term is left"),
        ("d ~ 2", "restriction"),
        ("d ~ eval(x)", 'no function "eval"'),
        ("d ~ __import__('os').system('x')", "not expected"),
        ("d ~ log(a)", "used as a number"),
        ("d ~ log(z - 3)", "undefined or too large where z="),
        ("d ~ x + I(2 * x + 1)", 'cannot tell "I\\(2\\*x\\+1\\)" apart from x'),
        ("d ~ study + participant", "cannot tell"),
        ("d ~ poly(percent_old, 4)", "at least 5 distinct"),
        ("d ~ C(a, ref=dep)", 'Did you mean "deep"'),
        ("d ~ a * (1 | participant)", "can only be added"),
        ("d ~ (1 | participant) + (x | participant)", "twice"),
        ("d ~ a; d ~ b", "two formulas"),
        ("bias + criterion ~ a", "name one, not both"),
        ("d ~ (1 | x)", "different value on every trial"),
        ("d ~ C(x)", "different value on every trial"),
        ("* ~ (a * b * c * poly(x, 5) | participant)", "limit of 256"),
        ("d ~ " + "(" * 500 + "a" + ")" * 500, "limit of 20"),
        ("d ~ " + "*".join(f"log(x + {k})" for k in range(40)), "limit"),
        ("d ~ a" + " + a" * 30_000, "limit of 100,000"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_formulas(build, formula, message):
    with pytest.raises(InputError, match=message):
        build(formula)


def test_an_error_marks_its_place(build):
    with pytest.raises(InputError) as error:
        build("d ~ a + $b")
    assert str(error.value).endswith("\n    d ~ a + $b\n            ^")


@pytest.mark.parametrize(
    ("right", "values", "message"),
    [
        ("x", ["1", "2", "NA"], 'numbers and "NA"'),
        ("x", [1.0, np.nan], "blank"),
        ("x", [0.1, 0.1, 0.1], "cannot tell"),
        ("x", ["a", "a"], 'always "a"'),
        ("(1 | x)", ["a", "a"], "only one level"),
        ("C(x)", np.arange(100_000), "limit of 2,000"),
    ],
)
def test_unusable_columns(right, values, message):
    with pytest.raises(InputError, match=message):
        bound(f"d ~ {right}", {"x": values})


def test_a_covariate_far_from_zero_is_not_taken_for_the_intercept():
    design = bound("d ~ a * time", {"time": 1.7e12 + np.arange(40.0) * 1000, "a": ["u", "v"] * 20})
    standard = (matrix(design) @ design.fixed[0].to_raw)[:, 2]
    np.testing.assert_allclose([standard.mean(), standard.std(ddof=1)], [0, 1], atol=1e-5)


def test_the_model_must_suit_the_data(data):
    with pytest.raises(InputError, match="yes/no answers, but the data have 4 ratings"):
        specify(get_model("sdt_yn"), data, hierarchical=False)
    with pytest.raises(InputError, match="have the categories"):
        specify(get_model("evsd"), replace(data, task=task_for("abcdefgh")), hierarchical=False)
    with pytest.raises(InputError, match="use sample"):
        specify(get_model("evsd"), data, "d ~ (1 | participant)", hierarchical=False)


PIECES = [
    *"abx()+-*/:^|,~=`'\"#;\n01",
    "||",
    "**",
    "2",
    "1e999",
    "C(",
    "I(",
    "log(",
    "poly(",
    "scale(",
    "ref=",
    "sum",
]
FRAGMENTS = st.recursive(
    st.sampled_from(["a", "b", "x", "0", "1", "2", "1e999", "'u'", "sum"]),
    lambda inner: (
        st.builds("{}{}{}".format, inner, st.sampled_from([*"+-*/:^|,=", "||"]), inner)
        | st.builds("{}({})".format, st.sampled_from(["", "C", "I", "log", "exp", "poly", "scale"]), inner)
    ),
    max_leaves=6,
)


@settings(max_examples=600)
@given(FRAGMENTS | st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=10))
@pytest.mark.filterwarnings("error")
def test_any_text_gives_a_design_or_an_input_error(build, right):
    with suppress(InputError):
        specification, _, design = build(f"d ~ {right}")
        assert np.isfinite(matrix(design) @ design.fixed[0].to_raw).all()
        assert build(specification.formula_texts)[0].formulas == specification.formulas


def test_default_formulas_import_no_parser():
    script = (
        "import sys; from dprime.formulas.specification import specify; import dprime.formulas.priors;"
        "from dprime.models.sdt import sdt_yn; specify(sdt_yn(), None, hierarchical=True);"
        "print(sorted({'lark', 'formulaic', 'scipy'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
