"""Folders as studies leave them: who is who, and which files hold trials."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri

import dprime as dp


@pytest.fixture
def cases(shared_data):
    return shared_data.parent / "cases"


def trials(seed, rows=40, **columns):
    random = np.random.default_rng(seed)
    old = random.random(rows) < 0.5
    said = random.random(rows) < 0.2 + 0.6 * old
    return pd.DataFrame({"stimulus": old, "response": said, **columns})


@pytest.fixture
def study(write, tmp_path):
    """Writes a file for each name, of simulated trials unless a frame or text is given."""

    def folder(*names, **others):
        for seed, name in enumerate(names):
            name, saved = name if isinstance(name, tuple) else (name, trials(seed, **others))
            separator = "\t" if name.endswith(".tsv") else ","
            write(saved if isinstance(saved, str) else saved.to_csv(index=False, sep=separator), name)
        return tmp_path

    return folder


def people(source, **options):
    data = dp.read(source, **options)
    return data.tabulate(data.participant).cells[data.participant].tolist()


@pytest.mark.parametrize("pattern", ["", "**/*_events.tsv"])
def test_bids(cases, pattern):
    data = dp.read(cases / "bids" / pattern)
    table = data.tabulate(["participant", "group"])
    assert table.cells.to_numpy().tolist() == [["sub-01", "x"], ["sub-02", "y"]]
    rates = table.counts[:, 1::2] / (table.counts[:, ::2] + table.counts[:, 1::2])
    found = np.diff(ndtri(rates)).ravel()
    assert found == pytest.approx([2.0375, 1.5616], abs=1e-4)
    assert data.rows["run"].nunique() == 2


def test_bids_tasks_are_not_pooled_and_derivatives_not_read(study):
    names = [f"sub-{who}/ses-1/beh/sub-{who}_ses-1_task-{task}_beh.tsv" for who in "12" for task in "ab"]
    folder = study(*names, f"derivatives/{names[1]}")
    with pytest.raises(dp.InputError, match='tasks "a" and "b"') as error:
        dp.read(folder)
    data = dp.read(str(error.value).split('"')[-2])
    assert (data.trials, data.rows["session"].unique().tolist()) == (80, ["1"])


def test_ids_that_groups_reuse_are_joined_with_the_group(cases):
    for words in ("group,participant", ["file", "participant"]):
        assert people(cases / "reused_ids", participant=words)[8:12] == [
            "old/9",
            "old/10",
            "young/1",
            "young/2",
        ]


def test_an_id_that_alone_has_two_files(cases):
    [note] = [line for line in dp.read(cases / "same_id").account.reading if "alone" in line]
    assert '"7" (s7_friday.csv and s7_monday.csv) alone' in note


@pytest.mark.parametrize(
    ("names", "advice", "expected"),
    [
        (["p1/a.csv", "p1/b.csv", "p2/a.csv", "p2/b.csv"], "folder", ["p1", "p2"]),
        (["p1_day1.csv", "p1_day2.csv", "p10_day1.csv"], "{}_*", ["p1", "p10"]),
        (["mem_07_a.csv", "mem_07_b.csv", "mem_08_a.csv"], "*_{}_*", ["07", "08"]),
    ],
)
def test_several_files_each_are_not_taken_for_several_people(study, names, advice, expected):
    folder = study(*names)
    with pytest.raises(dp.InputError) as error:
        dp.read(folder)
    assert f'participant="{advice}"' in str(error.value)
    assert people(folder, participant=advice) == expected
    assert len(people(folder, participant="file")) == len(names)


def test_folders_of_groups_and_dated_names_need_no_option(study):
    folder = study("old/p1_2024-01-02.csv", "old/p2_2024-01-02.csv", "young/p3_2024-01-03.csv")
    assert len(people(folder)) == 3
    assert dp.read(folder).tabulate("folder").counts.sum(axis=1).tolist() == [80, 40]
    assert people(folder, participant="{}/p{}_*") == ["old 1", "old 2", "young 3"]
    with pytest.raises(dp.InputError, match=r"p1_2024-01-02\.csv does not fit"):
        dp.read(folder, participant="sub-{}")


def test_an_id_of_items_does_not_override_the_files_names(study):
    folder = study("ann.csv", "bob.csv", id=np.arange(40))
    assert people(folder) == ["ann", "bob"] and dp.read(folder).item == "id"
    with pytest.raises(dp.InputError, match="the participants or the items"):
        dp.read(study("ann.csv", "bob.csv", id=np.arange(40) % 4))


def test_an_id_of_people_does(study):
    young, old = trials(1, id=np.arange(40) // 20), trials(2, id=np.arange(40) // 20 + 2)
    assert people(study(("young.csv", young), ("old.csv", old))) == ["0", "1", "2", "3"]


def test_a_merged_copy_is_not_counted_too(cases):
    with pytest.raises(dp.InputError, match=r"Name all_data\.csv alone"):
        dp.read(cases / "with_merged_copy")
    assert dp.read(cases / "with_merged_copy" / "all_data.csv").trials == 180


@pytest.mark.parametrize("merged", [lambda whole: whole.sort_values("response"), lambda whole: whole[3:160]])
def test_a_merged_copy_that_is_sorted_or_partial(study, merged):
    whole = pd.concat([trials(seed, 80, who=seed) for seed in range(3)])
    with pytest.raises(dp.InputError, match=r"all\.csv repeats the rows of a\.csv"):
        dp.read(study("a.csv", "b.csv", "c.csv", ("all.csv", merged(whole)), rows=80))


def test_a_long_file_is_no_copy_by_chance(study):
    folder = study(*(f"p{number}.csv" for number in range(30)), ("long.csv", trials(99, 1200)))
    assert dp.read(folder).trials == 2400


def test_an_aborted_run_is_left_out_on_request_and_counted(cases):
    with pytest.raises(dp.InputError, match=r"c\.csv.* skip_empty=True"):
        dp.read(cases / "aborted_run")
    data = dp.read(cases / "aborted_run", skip_empty=True)
    assert data.tabulate().counts.tolist() == [[29, 11, 6, 34]]
    assert data.account.unread == {"empty file": 1} and "c.csv" in data.account.reading[0]


@pytest.mark.parametrize(
    "other",
    [
        ("c.csv", ""),
        ("a.json", '{"screen": [1920, 1080], "keys": ["f", "j", "q"]}'),
        ("a.json", '{"screen": 1920}'),
        ("notes.txt", "Ran late, sorry\nSecond, third, fourth, fifth\nfine, really\n"),
        ("ages.csv", "who,age\n" + "a,20\n" * 500),
    ],
    ids=range(5),
)
def test_sidecar_files(study, other):
    folder = study("a.csv", "b.csv", other)
    with pytest.raises(dp.InputError, match="skip_empty=True"):
        dp.read(folder)
    assert people(folder, skip_empty=True) == ["a", "b"]


@pytest.mark.parametrize("text", ["stimulus,key\ntrue,true", "stimulus,response\ntrue,true\nfalse,0,5\n1,1"])
def test_a_file_with_trials_is_never_skipped_as_empty(study, text):
    with pytest.raises(dp.InputError, match=r"c\.csv") as error:
        dp.read(study("a.csv", "b.csv", ("c.csv", text)), skip_empty=True)
    assert "skip_empty" not in str(error.value)


def test_files_that_were_passed_over_are_counted(study):
    others = [("c.csv", "stimulus,response"), ("a.psydat", "x"), ("settings.mat", "x")]
    account = dp.read(study("a.csv", "b.csv", *others)).account
    assert account.unread == {"empty file": 1, "other file": 2}
    assert "left none out" not in account.sentences()[0]


def test_one_person_s_files_need_not_say_who_is_who(tmp_path):
    for name in ("p1_day1", "p1_day2", "p2_day1"):
        (tmp_path / f"{name}.csv").write_text("stimulus,response\nold,old\nnew,new\nold,new\n")
    with pytest.raises(dp.InputError, match="several of the 3 files"):
        dp.read(tmp_path)
    data = dp.read(tmp_path, participant=False)
    assert (data.participant, data.trials) == (None, 9)
