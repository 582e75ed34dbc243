import pandas as pd
import pytest

import dprime as dp

LABELS = {"deep": "<b>x</b>", "shallow": "=1+1", "p01": "50%_a", "p02": "$x$"}
COLUMN = "it's <i>a</i> & b"


@pytest.fixture
def cases(shared_data):
    return shared_data.parent / "cases"


@pytest.fixture(scope="session")
def trials():
    """The simulated example's first five participants."""
    frame = pd.read_csv(dp.example())
    return frame[frame["participant"] <= "p05"]


@pytest.fixture(scope="session")
def raw_folder(trials, tmp_path_factory):
    """A file for each participant, with awkward labels, practice trials and missed answers."""
    folder = tmp_path_factory.mktemp("study") / "raw data"
    folder.mkdir()
    frame = trials.replace(LABELS).rename(columns={"condition": COLUMN}).drop(columns="item")
    for name, own in frame.groupby("participant"):
        test = own.drop(columns="participant").assign(phase="test")
        extra = [test.head(4).assign(phase="warm-up"), test.head(1).assign(rating=99)]
        pd.concat([*extra, test]).to_csv(folder / f"{name}.csv", index=False)
    return folder


@pytest.fixture(scope="session")
def awkward(raw_folder):
    data = dp.read(raw_folder, where="phase=test", missing=99)
    models = {"<u>one</u>": "uvsd", "$y$": "evsd"}
    return dp.report(data, by=COLUMN, models=models, title="</title><script>a</script>", draws=300, seed=7)


@pytest.fixture(scope="session")
def one_table():
    return dp.report([75, 25, 30, 20])
