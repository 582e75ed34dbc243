"""Whatever a link or pasted text holds, the page stays whole."""

from urllib.parse import urlencode

from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

NUMBERS = st.sampled_from(["0", "1", "2", "-1", "0.5", "8", "100", "-100", "999", "1e-300", "1e9", "", "NaN"])
FIELDS = ["n_ratings", "conditions", "p.d", "p.g", "p.sdratio", "p.criterion", "p.delta1", "p.mratio"]
FIELDS += ["thresholds", "counts", "trials", "z", "fixed", "pin.model", "pin.p.d"]
FIELDS += ["equal", "study", "group", "rivals", "hierarchical", "pin.fitted"]
MODELS = st.sampled_from(["sdt_rating", "sdt_yn", "1ht", "luce", "metad", "mixture", "sdt_mafc"])
in_one_tab = settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])


def assert_whole(explorer):
    markup = explorer.page.inner_html("#workbench")
    assert not any(word in markup for word in ("NaN", "undefined", "Infinity"))
    assert explorer.problems == []


@in_one_tab
@given(
    MODELS,
    st.dictionaries(
        st.sampled_from(FIELDS), NUMBERS | MODELS | st.lists(NUMBERS, min_size=4, max_size=5).map(",".join)
    ),
)
def test_any_link(explorer, model, fields):
    assert_whole(explorer.follow(urlencode({"model": model, **fields})))


@in_one_tab
@given(st.text("0129 \t\n,;/.-", min_size=3, max_size=20))
@example("0\n1")
@example("1 2 3 4\n" * 9)
def test_any_pasted_numbers(explorer, text):
    explorer.follow("model=1ht").paste(text)
    assert_whole(explorer)
    assert len(explorer.scene()["values"]) <= 8
    assert "Cannot" not in explorer.texts("#notice")[0]  # how JavaScript's own errors begin
