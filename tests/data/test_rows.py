"""Every row is used, or left out for a stated reason; and what is odd is pointed out."""

import numpy as np
import pytest

import dprime as dp
from dprime.data.findings import findings
from dprime.data.pooling import check_pooling

SESSION = """phase,stimulus,response,rt
instructions,,,
practice,old,old,0.9
main,old,old,0.5
main,old,timeout,
main,new,new,0.1
main,new,old,0.7
main,new,new,0.6
"""


def test_practice_instruction_and_timed_out_rows_need_a_rule_and_are_counted(read, refusal):
    assert '--where "phase!=practice"' in refusal(SESSION)
    assert '"timeout" in row 5' in refusal(SESSION, where="phase!=practice")
    data = read(SESSION, where="phase!=practice", missing="timeout")
    assert data.account.left_out == {
        "phase is practice": 1,
        "there is neither a stimulus nor a response": 1,
        "response is timeout": 1,
    }
    assert (data.account.rows_read, data.account.rows_used, data.trials) == (7, 4, 4)
    assert "Read 7 rows from data.csv and used 4. Left out: 1 where phase is practice" in str(data)
    assert read(SESSION, keep_practice=True, missing="timeout").trials == 5


@pytest.mark.parametrize(
    ("where", "trials"),
    [
        ("phase=MAIN", 4),
        ({"phase": ["main", "practice"]}, 5),
        ("phase=main,practice", 5),
        (["phase=main", "rt>0.2"], 3),
        (["phase == main", "rt <= 0.6", "rt>=0.5"], 2),
        (["phase!=practice", "rt"], 4),
    ],
)
def test_where(read, where, trials):
    data = read(SESSION, where=where, missing="timeout")
    assert data.trials == trials == 7 - sum(data.account.left_out.values())


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("phase=mian", 'column "phase" has only'),
        ("phas=main", 'Did you mean "phase"'),
        ("rt>slow", "needs a number"),
        ("phase>1", 'holds "instructions"'),
        ("rt>5", "no rows are left"),
    ],
)
def test_a_mistaken_where(refusal, where, message):
    assert message in refusal(SESSION, where=where)


def test_where_compares_numbers_by_value(read):
    text = "contrast,stimulus,response / 0.50,old,old / 0.25,new,new"
    assert read(text, where={"contrast": 0.5}).trials == 1


def test_missing_spares_a_stimulus_with_the_same_code(read):
    data = read("stimulus,rating / 0,1 / 0,2 / 1,3 / 1,4 / 1,0", missing=0)
    assert data.account.left_out == {"rating is 0": 1}


@pytest.mark.parametrize(
    "text",
    [
        "participant,hits,misses,fa,cr / a,8,2,3,7 / b,9,1,2,8 / Total,17,3,5,15",
        "participant,hits,misses,fa,cr / a,8,2,3,7 / b,9,1,2,8 / ,17,3,5,15",
        "participant,hits,misses,fa,cr / a,8,2,3,7 / b,9,1,2,8 / alle,17,3,5,15",
        "hits,misses,fa,cr / 8,2,3,7 / 9,1,2,8 / 17,3,5,15",
        "id,stimulus,r1,r2 / a,old,2,8 / a,new,7,3 / b,old,1,9 / b,new,8,2 / all,old,3,17 / all,new,15,5",
    ],
)
def test_totals_are_not_counted_twice(refusal, text):
    assert "sum" in refusal(text)


def test_a_repeated_header_is_counted(read):
    data = read("stimulus,response / old,old / stimulus,response / new,new")
    assert (data.trials, data.account.left_out) == (2, {"the header is repeated": 1})


def test_rows_above_the_header_are_mentioned(read):
    data = read("My study / Exported today /  / stimulus,response / old,old / new,new")
    assert "The header is in row 4, and what stands above it was not read." in data.account.sentences()


def test_errors_number_rows_as_a_spreadsheet_does(refusal):
    assert "in row 7" in refusal('Title /  / stimulus,response,note / old,old,"a\nb" /  / new,new, / old,?,')


def test_participants_who_stand_out_are_named_and_kept(read):
    data = read(
        "participant,hits,misses,fa,cr / good,16,4,5,15 / flipped,4,16,15,5 / yea,20,0,20,0 / "
        "perfect,20,0,0,20 / half,10,10,0,0"
    )
    assert findings(data) == (
        "Participant half has no noise trials.",
        "Participant yea gave one answer only.",
        "Participant flipped is below chance, perhaps with keys reversed.",
        "Participant perfect told the classes apart without error.",
    )
    assert data.trials == 180


def test_a_reversed_scale_is_asked_about_and_not_flipped():
    data = dp.from_counts(noise=[2, 3, 5], signal=[5, 3, 2])
    assert findings(data) == (
        "Performance is below chance (area 0.305). Is the scale reversed? Nothing was flipped.",
    )
    assert data.tabulate().counts.tolist() == [[2, 3, 5, 5, 3, 2]]


def test_a_scale_that_seems_to_lack_its_first_rating(refusal):
    assert "pass --scale 1..6" in refusal("stimulus,rating / new,2 / new,3 / old,3 / new,4 / old,5 / old,6")


def blocks(shares, trials=400):
    stimulus = np.concatenate([np.arange(trials) < share * trials for share in shares]).astype(int)
    response = np.random.default_rng(1).random(len(stimulus)) < 0.3 + 0.4 * stimulus
    block = np.repeat(np.arange(len(shares)), trials)
    return dp.read({"block": block, "stimulus": stimulus, "response": response, "ok": response == stimulus})


def test_only_clearly_different_base_rates_stop_pooling():
    with pytest.raises(dp.InputError, match=r"25% at 0 and 75% at 1.*by=\"block\".*pool=True"):
        check_pooling(blocks([0.25, 0.75]))
    check_pooling(blocks([0.25, 0.75]), ["block"])
    check_pooling(blocks([0.48, 0.52]))
    check_pooling(blocks([0.0, 1.0]))


def test_summed_columns_are_named(read):
    data = read("subject,group,item,stimulus,response / a,x,1,old,old / a,x,2,new,new / b,y,1,old,new")
    assert data.summed_over() == ("subject", "group", "item")
    assert data.summed_over("participant") == ("item",)


def test_a_blank_group_is_not_dropped(read):
    with pytest.raises(dp.InputError, match='"cue" is blank for 1 of 2 trials'):
        read("cue,stimulus,response / left,old,old / ,new,new").tabulate("cue")


@pytest.mark.parametrize(
    ("usual", "other", "rows", "is_joined"),
    [
        ("shallow", "shallow.", 3, True),
        ("shallow", '"Shallow;', 10, True),
        ("incongr.", "incongr", 1, True),
        ("shallow", "shallow.", 30, False),
        ("CS", "CS+", 1, False),
        ("list", "list'", 1, False),
        ("5", ".5", 1, False),
    ],
)
def test_stray_punctuation_makes_no_level_of_its_own(usual, other, rows, is_joined):
    condition = [usual] * 40 + [other] * rows
    answers = np.resize(["old", "new"], len(condition))
    data = dp.read({"condition": condition, "stimulus": answers, "response": answers})
    assert set(data.rows["condition"]) == ({usual} if is_joined else {usual, other})
    assert any(f'the same label: "{other}"' in line for line in data.account.reading) == is_joined
