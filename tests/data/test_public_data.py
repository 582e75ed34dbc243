"""Real exports and data sets, against the tables that their sources give."""

import pytest

import dprime as dp

PSYCHOPY = [
    *("--stimulus", "direction", "--signal", "left", "--response", "dots_keyboard_response.keys"),
    *("--yes", "f", "--missing", "None"),
]


def test_psychopy(cli, shared_data):
    path = shared_data / "exports" / "psychopy_motion_discrimination.csv"
    found = cli("check", path, *PSYCHOPY, "--where", "main_blocks_loop.thisN", "--json").json()
    assert found["counts"] == [52, 25, 23, 53]
    assert found["participant"] == "Pseudonym"
    assert (found["data"]["rows_read"], found["data"]["rows_used"]) == (167, 153)
    assert found["data"]["left_out"] == {
        "main_blocks_loop.thisN is not filled": 7,
        "dots_keyboard_response.keys is None": 7,
    }


def test_psychopy_practice_is_neither_kept_nor_dropped_unasked(cli, shared_data):
    path = shared_data / "exports" / "psychopy_motion_discrimination.csv"
    stopped = cli("check", path, *PSYCHOPY)
    assert stopped.status == 2
    assert "as practice" in stopped.err
    assert cli("check", path, *PSYCHOPY, "--keep-practice", "--json").json()["counts"] == [55, 25, 24, 55]


def test_jspsych_go_no_go(cli, shared_data):
    path = shared_data / "exports" / "jspsych_2back.csv"
    options = ["--where", "phase=test", "--stimulus", "match", "--response", "key_press"]
    assert "--yes" in cli("check", path, *options).err
    found = cli("check", path, *options, "--yes", "77", "--json").json()
    assert found["counts"] == [9, 2, 7, 4]
    assert found["data"]["left_out"] == {"phase is not test": 5}


@pytest.mark.parametrize("options", [{}, {"response": "Raw_Response"}])
def test_confidence_database(shared_data, options):
    data = dp.read(shared_data / "exports" / "confdb_kantner2012_e4.csv", **options)
    assert data.tabulate().counts.tolist() == [[532, 751, 432, 393, 208, 132, 166, 381, 299, 336, 315, 951]]
    assert len(data.tabulate("participant").cells) == 51


def test_semicolons_and_an_unnamed_column(shared_data):
    table = dp.read(shared_data / "exports" / "semicolon_grating_side.csv", stimulus="side").tabulate(
        ["subj", "cond"]
    )
    assert table.cells.to_numpy().tolist() == [
        ["S1", "long"],
        ["S1", "short"],
        ["S2", "long"],
        ["S2", "short"],
    ]
    assert table.counts[:, ::-1].tolist() == [[20, 0, 0, 20], [13, 7, 3, 17], [19, 1, 4, 16], [15, 5, 2, 18]]


def test_trials_and_counts_of_one_study_agree(shared_data):
    trials = dp.read(shared_data / "pratte2010_rating_trials.csv")
    counts = dp.read(shared_data / "klauer2015_roc6.csv", where="study=Pratte_2010")
    assert trials.trials == 46_495
    assert trials.tabulate().counts.tolist() == counts.tabulate().counts.tolist()


@pytest.mark.parametrize(
    ("name", "expected"),
    [("skagerberg2008_yesno_trials", [1214, 429, 512, 945]), ("kellen2012_ranking", [1801, 488, 407, 304])],
)
def test_pooled_counts(shared_data, name, expected):
    assert dp.read(shared_data / f"{name}.csv").tabulate().counts.tolist() == [expected]


def test_a_tree_s_columns(shared_data):
    data = dp.read(shared_data / "arnold2013_source_monitoring.csv")
    assert sorted(data.categories) == sorted(first + second for first in "EUN" for second in "EUN")
    assert data.tabulate("group").counts.sum(axis=1).tolist() == [24 * 64] * 2


def test_accuracy_gives_what_the_answer_gives(shared_data):
    path = shared_data / "hellmann2023_confidence_trials.csv"
    first, second = (dp.read(path, signal=90, **way) for way in ({}, {"accuracy": "correct"}))
    assert len(first.task.answers) == 10
    assert (first.category == second.category).all()


def test_base_rates_are_not_summed_over_unasked(cli, shared_data):
    path = shared_data / "broeder2009_yesno_bias.csv"
    assert "--by percent_old" in cli("measures", path).err
    assert cli("measures", path, "--pool", "--json").json()["measures"][0]["dprime"] == pytest.approx(
        1.83, abs=0.005
    )


def test_multitree_data(shared_data):
    table = dp.read(shared_data / "models" / "PC-Model_1gr.MDT").tabulate("dataset")
    assert table.counts.shape == (2, 6)
    with pytest.raises(dp.InputError, match=r"category 5 stands twice .* category 6 is missing"):
        dp.read(shared_data / "models" / "PC-Model_2gr.MDT")


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("exports/jspsych_2back.csv", {"stimulus": "match"}),
        (
            "exports/psychopy_motion_discrimination.csv",
            {"stimulus": "direction", "yes": "j", "signal": "right"},
        ),
    ],
)
def test_the_first_advice_on_a_raw_export_finds_its_columns(shared_data, name, advice):
    with pytest.raises(dp.InputError) as stop:
        dp.fit("evsd", shared_data / name)
    assert advice.items() <= stop.value.options.items()
