"""Which columns and values mean what."""

import numpy as np
import pytest

import dprime as dp
from dprime.data.counting.reading import as_data

YES_NO = [20, 30, 25, 75]


@pytest.mark.parametrize(
    "text",
    [
        "hits,misses,false_alarms,correct_rejections / 75,25,30,20",
        "CR,FA,Miss,Hit / 20,30,25,75",
        "stimulus,said_old,said_new / old,75,25 / new,30,20",
        "stimulus,no,yes / noise,20,30 / signal,25,75",
        "stimulus,n_old,n_trials / 1,75,100 / 0,30,50",
        "stimulus,response,count / old,old,75 / old,new,25 / new,old,30 / new,new,20",
        "is_old,said_old,n / 1,1,75 / 1,0,25 / 0,1,30 / 0,0,20",
        "stimulus,correct,count / target,1,75 / target,0,25 / lure,0,30 / lure,1,20",
        "outcome,count / hit,75 / miss,25 / false alarm,30 / correct rejection,20",
        "stimulus,response,count / true,y,70 / true,y,5 / true,n,25 / false,y,30 / false,n,20",
        "stimulus,r1,r2 / old,25,75 / new,20,30",
        "hits,misses,fa,cr / 75.0,25.0,30.0,20.0",
    ],
)
def test_yes_no_layouts_need_no_options(counts, text):
    assert counts(text) == YES_NO


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("stimulus,r1,r2,r3 / new,3,2,1 / old,0,1,4", {}),
        ("stimulus,r3,r1,r2 / new,1,3,2 / old,4,0,1", {}),
        ("stimulus,1,2,3 / new,3,2,1 / old,0,1,4", {}),
        ("stimulus,r1,r2,r3 / new,1,2,3 / old,4,1,0", {"scale": "3..1"}),
        ("stimulus,lo,mid,hi / new,3,2,1 / old,0,1,4", {"response": "lo,mid,hi"}),
        ("new1,new2,new3,old1,old2,old3 / 3,2,1,0,1,4", {}),
        ("stimulus,rating,count / new,1,3 / new,2,2 / new,3,1 / old,2,1 / old,3,4", {}),
        ("stimulus,rating,count / new,-1,3 / new,0,2 / new,1,1 / old,0,1 / old,1,4", {}),
        ("stimulus,rating,count / new,0,3 / new,50,2 / new,100,1 / old,50,1 / old,100,4", {}),
        ("stimulus,rating,count / new,3,3 / new,2,2 / new,1,1 / old,2,1 / old,1,4", {"scale": [3, 2, 1]}),
        (
            "stimulus,rating,count / new,Sure new,3 / new,unsure,2 / new,sure old,1 / "
            "old,unsure,1 / old,sure old,4",
            {"scale": "sure new,unsure,sure old"},
        ),
    ],
)
def test_rating_layouts(counts, text, options):
    assert counts(text, **options) == [3, 2, 1, 0, 1, 4]


@pytest.mark.parametrize(("noise", "signal"), [(1, 2), (2, 1), (0, 90), ("left", "right")])
def test_codes_that_do_not_name_the_signal_ask_for_it(counts, refusal, noise, signal):
    text = f"stimulus,response / {signal},{signal} / {signal},{signal} / {signal},{noise} / {noise},{noise}"
    assert f"--signal {signal}" in refusal(text)
    assert counts(text, signal=signal) == [1, 0, 1, 2]


def test_participants_stay_as_typed(read):
    table = read("participant,stimulus,response / 012,old,old / 12,new,new / 12,old,new").tabulate(
        "participant"
    )
    assert table.cells["participant"].tolist() == ["012", "12"]
    assert table.counts.sum(axis=1).tolist() == [1, 2]


def test_many_participants_stay_as_typed(read):
    names = [f"{group}.{number}" for group in range(1, 11) for number in range(1, 21)]  # 1.1 and 1.10
    data = read("participant,stimulus,response\n" + "".join(f"{name},old,old\n" for name in names))
    assert sorted(data.tabulate("participant").cells["participant"]) == sorted(names)


def test_spellings_of_a_label_are_one_level(read):
    data = read("stimulus,response / old,old / Old,OLD /  OLD ,new / old,old / new,new")
    assert data.tabulate().counts.tolist() == [[1, 0, 1, 3]]
    assert 'other spellings were read as the same label: "Old" and "OLD"' in str(data).replace("\n ", "")


def test_levels_are_in_natural_order(read):
    data = read("subject,soa,stimulus,response / S10,100,old,old / S2,20,new,new / S1,8.3,old,new")
    assert data.tabulate("subject").cells["subject"].tolist() == ["S1", "S2", "S10"]
    assert data.tabulate("soa").cells["soa"].tolist() == ["8.3", "20", "100"]


@pytest.mark.parametrize("word", ["NA", "None", "null", ""])
def test_a_word_for_nothing_is_a_label_or_missing_only_if_named(counts, refusal, word):
    text = f"stimulus,response / go,space / go,{word} / nogo,{word} / nogo,{word}"
    assert "--missing" in refusal(text)
    assert "--yes" in refusal(text)
    assert counts(text, yes="space") == [2, 0, 1, 1]
    assert counts(text, yes="space", missing=word) == [0, 0, 0, 1]


def test_na_can_name_a_stimulus_a_participant_and_a_condition(read):
    data = read("participant,cue,stimulus,response / NA,None,NA,no / AB,left,tone,yes", noise="NA")
    table = data.tabulate(["participant", "cue"])
    assert table.cells.to_numpy().tolist() == [["AB", "left"], ["NA", "None"]]
    assert table.counts.tolist() == [[0, 0, 0, 1], [1, 0, 0, 0]]


def test_answer_and_confidence_fold_into_one_scale(read):
    rows = "old,old,3,5 / old,old,1,4 / old,new,2,1 / new,new,3,6 / new,new,1,2 / new,old,2,3"
    data = read(f"stimulus,response,confidence,count / {rows}")
    assert data.tabulate().counts.tolist() == [[6, 0, 2, 0, 3, 0, 0, 1, 0, 4, 0, 5]]
    assert data.account.scale == ("new 3", "new 2", "new 1", "old 1", "old 2", "old 3")
    assert read(f"stimulus,response,confidence,count / {rows}", confidence=False).to_dict()["ratings"] == 2


def test_worded_confidence_needs_its_order(counts, refusal):
    text = "stimulus,response,confidence / old,old,sure / old,new,guess / new,new,sure"
    assert "--confidence-scale" in refusal(text)
    assert counts(text, confidence_scale="guess,sure") == [1, 0, 0, 0, 0, 1, 0, 1]


def test_confidence_that_is_the_whole_scale_is_not_folded(refusal):
    rows = "old,old,4,9 / old,old,3,9 / new,new,2,9 / new,new,1,9"
    assert "--response confidence" in refusal(f"stimulus,response,confidence,count / {rows}")


def test_ratings_stored_as_text_are_ordered_as_numbers():
    ratings = [str(number) for number in (10, 1, 2, 9, 3, 4, 5, 6, 7, 8, 10)]
    data = dp.read({"stimulus": ["old"] * 11, "rating": ratings})
    assert data.tabulate().counts[0, 10:].tolist() == [1] * 9 + [2]


def test_ratings_from_zero_are_as_from_one(counts):
    noise, signal = [25, 15, 7, 3], [5, 10, 15, 20]
    rows = [f"new,{k},{noise[k]} / old,{k},{signal[k]}" for k in range(4)]
    assert counts(" / ".join(["stimulus,rating,count", *rows])) == noise + signal


def test_an_unused_rating_keeps_its_place(counts):
    text = "stimulus,rating / new,1 / new,2 / old,4 / old,5"
    assert counts(text) == [1, 1, 0, 0, 0, 0, 0, 0, 1, 1]
    assert len(counts(text, scale="1..6")) == 12


@pytest.mark.parametrize("stray", [99, -1, 9, 999, -99, 0, "timeout"])
def test_a_stray_rating_is_named_with_its_rows(read, refusal, stray):
    rows = [f"{side},{rating}" for side in ("old", "new") for rating in range(1, 7)] * 20
    rows[12] = rows[210] = f"old,{stray}"
    text = "\n".join(["stimulus,rating", *rows])
    assert f'data.csv: column "rating" has the value "{stray}" in rows 14 and 212; all others are 1 to 6' in (
        refusal(text)
    )
    data = read(text, missing=stray)
    assert (len(data.task.answers), data.account.left_out) == (6, {f"rating is {stray}": 2})


def test_a_stray_fraction_does_not_stretch_the_scale(refusal):
    rows = [f"{side},{rating}" for side in ("old", "new") for rating in range(1, 7)] * 20
    assert '"3.5" in row 242' in refusal("\n".join(["stimulus,rating", *rows, "old,3.5"]))


@pytest.mark.parametrize("third", ["timeout", "2", "-1", "99"])
def test_a_third_answer_does_not_make_ratings(refusal, third):
    assert f"--missing response={third}" in refusal(f"stimulus,response / 1,1 / 0,0 / 1,0 / 1,{third}")


@pytest.mark.parametrize("bad", ["-3", "2.5", "", "NA", "many", "1e15", '"1,000"', "1.000", "1 000"])
@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("stimulus,r1,r2,r3 / new,3,2,1 / old,0,{},4", "r2"),
        ("stimulus,response,count / old,old,7 / new,new,{}", "count"),
        ("participant,hits,misses,fa,cr / a,1,2,3,4 / b,{},2,3,4", "hits"),
    ],
)
def test_a_bad_count_is_named_with_its_row_and_column(refusal, text, column, bad):
    message = refusal(text.format(bad))
    assert f'column "{column}"' in message
    assert "in row 3." in message


def test_a_thousand_is_never_read_as_one(refusal, counts):
    assert '"1,000" in row 2. Write counts as whole' in refusal('hits,misses,fa,cr / "1,000",250,30,20')
    assert "thousands separator" in refusal("hits;misses;fa;cr / 1.000;250;30;20")
    assert counts("stimulus,response,count / 1,1,5.000 / 1,0,0.000 / 0,0,2.000") == [2, 0, 0, 5]


def test_counts_under_an_unusual_name_are_not_taken_for_trials(counts, refusal):
    text = "stimulus,response,anzahl / old,old,75 / old,new,25 / new,old,30 / new,new,20"
    assert "--count anzahl" in refusal(text)
    assert counts(text, count="anzahl") == YES_NO


@pytest.mark.parametrize("column", ["count", "n", "trials", "frequency"])
def test_a_trial_s_number_is_not_taken_for_a_count(read, column):
    rows = [f"{number},{number % 2},{number % 3 % 2}" for number in range(1, 41)]
    assert read("\n".join([f"{column},stimulus,response", *rows])).trials == 40


def test_several_kinds_of_noise(counts, refusal):
    text = "stimulus,response / target,yes / similar,yes / novel,no"
    assert "--noise novel,similar" in refusal(text, signal="target")
    assert counts(text, signal="target", noise="similar,novel") == [1, 1, 0, 1]


@pytest.mark.parametrize(
    ("text", "options", "advice"),
    [
        ("stimulus,response,rating / old,old,1 / new,new,2", {}, "--confidence rating"),
        ("stimulus,resp,answer / old,old,new", {}, "--response resp"),
        ("stimulus,response / old,f / new,j", {}, "--yes f or --yes j"),
        ("stimulus,response / old,yes / new,no", {"signal": "new"}, "--yes"),
        ("kind,response / a,yes / b,no", {}, '"kind" and "response" have two values'),
        ("stimulus,response / old,old", {"stimulus": "stimuls"}, 'Did you mean "stimulus"'),
        ("stimulus,response / old,old / new,new", {"signal": "olde"}, 'has "new" and "old"'),
        ("stimulus,response,response / old,old,new", {}, "more than one column"),
        ("stimulus,r1,r2,r4 / old,1,2,3", {}, "none for rating 3"),
        ("stimulus,rating / old,a / new,b / old,c", {}, "--scale"),
        ("1,1 / 0,0 / 1,0", {}, "Add a header row"),
        ("hits,misses,fa,cr / 0,0,0,0", {}, "all counts are 0"),
        ("id,hits,n_signal,false_alarms,n_noise / 1,40,50,5,50", {}, "signal trials minus the hits"),
        ("stimulus,rating / old,1", {"scale": "1..5000"}, "limit of 100"),
    ],
)
def test_two_readings_stop_with_the_option_that_settles_it(refusal, text, options, advice):
    assert advice in refusal(text, **options)


def test_a_slider_is_binned_only_on_request_and_the_cuts_are_recorded():
    confidence = np.linspace(0.01, 0.99, 120).round(4)
    frame = {"stimulus": [0, 1] * 60, "response": [0, 1, 1] * 40, "confidence": confidence}
    with pytest.raises(dp.InputError, match="bins=3"):
        dp.fit("uvsd", dp.read(frame))
    data = dp.read(frame, bins=3)
    assert data.account.bins == pytest.approx([confidence[39:41].mean(), confidence[79:81].mean()])
    by_rating = data.tabulate().counts.reshape(2, 6).sum(axis=0)
    assert (by_rating[3:] + by_rating[2::-1]).tolist() == [40, 40, 40]
    assert dp.read(frame, bins=[0.5]).account.to_dict()["bins"] == [0.5]


def test_a_pile_at_one_end_of_a_slider_costs_no_bin():
    data = dp.read({"stimulus": [1] * 100, "rating": [*np.linspace(0, 90, 30), *[100] * 70]}, bins=4)
    assert data.tabulate().counts[0, 4:].tolist() == [10, 10, 10, 70]


@pytest.mark.parametrize(
    "text",
    ["2,10,NA,1 / 7,6,4,5", "category,count / 1,5 / 10,6 / 2,7 / NA,4"],
)
def test_categories_are_matched_by_text(counts, text):
    assert counts(text, categories=["NA", "1", "10", "2"]) == [4, 5, 6, 7]


def test_a_tree_s_categories_from_source_and_answer(read):
    data = read("source,response / E,E / E,U / U,U / N,N / N,E / N,N")
    wanted = [first + second for first in "EUN" for second in "EUN"]
    assert as_data(data, wanted).tabulate().counts.tolist() == [[1, 1, 0, 0, 1, 0, 1, 0, 2]]


def test_typed_counts():
    assert dp.from_counts([75, 25, 30, 20]).tabulate().counts.tolist() == [YES_NO]
    assert dp.from_counts(noise=[3, 2, 1], signal=np.array([0, 1, 4])).to_dict()["ratings"] == 3
    for counts, message in [([75, -1, 3, 2], "misses is -1"), ([1, 2, 0.5, 2], "false alarms is 0.5")]:
        with pytest.raises(dp.InputError, match=message):
            dp.from_counts(counts)
    with pytest.raises(dp.InputError, match="noise has 2 and signal 3"):
        dp.from_counts(noise=[1, 2], signal=[1, 2, 3])


@pytest.mark.parametrize("categories", [None, ["correct", "incorrect"]])
def test_labels_for_right_and_wrong_are_no_hits(read, categories):
    data = read("category / correct / incorrect / correct", categories=categories)
    assert (data.categories, data.tabulate().counts.tolist()) == (("correct", "incorrect"), [[2, 1]])


def test_a_ranking_s_bad_count_is_named(refusal):
    assert 'column "rank2" has "x" in row 3' in refusal("rank1,rank2,rank3 / 9,4,3 / 8,x,5")


def test_a_bare_matrix_of_counts_has_a_participant_in_each_row():
    counts = {"EE": [5, 6, 7], "EU": [1, 0, 2], "EN": [3, 3, 4]}
    for data in (dp.read(counts), dp.read(counts, categories=list(counts))):
        assert data.tabulate("participant").counts.tolist() == [[5, 1, 3], [6, 0, 3], [7, 2, 4]]
        assert "Participants: 3, one for each row." in data.account.reading


def test_beside_other_columns_rows_are_participants_only_on_request():
    counts = {"group": ["a", "b", "b"], "EE": [5, 6, 7], "EU": [1, 0, 2], "EN": [3, 3, 4]}
    assert dp.read(counts).participant is None
    data = dp.read(counts, participant="row", where="group=b")
    assert data.to_frame().to_numpy().tolist() == [["2", 6, 0, 3], ["3", 7, 2, 4]]
    with pytest.raises(dp.InputError, match="counts of every category"):
        dp.read({"stimulus": ["old", "new"], "response": ["old", "new"]}, participant="row")


def test_the_columns_of_metadpy_are_ratings_and_not_a_forced_choice():
    trials = {"Stimuli": [0, 0, 1, 1], "Accuracy": [1, 0, 1, 1], "Confidence": [2, 1, 1, 2]}
    assert dp.read(trials).tabulate().counts.tolist() == [[1, 0, 1, 0, 0, 0, 1, 1]]


def test_named_count_columns_keep_their_names():
    counts = {"stimulus": ["noise", "signal"], "r1": [5, 9], "r2": [6, 8], "r3": [7, 7]}
    assert dp.read(counts, response=["r1", "r2", "r3"]).to_frame().to_dict("list") == counts
