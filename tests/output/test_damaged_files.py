import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dprime as dp
from dprime.output.archive import container
from dprime.output.archive.records import VERSION

KEPT = Path(__file__).with_name("saved") / "v1"
FITS = KEPT / "fits-own-model.dprime"
FUZZED = [
    KEPT / f"{name}.dprime" for name in ("fits-own-model", "fits-model-file", "comparison", "posterior")
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged") / "result.dprime"


def members_of(source):
    with zipfile.ZipFile(source) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def written(path, members, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", method, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def edited(path, change, source=FITS):
    members = members_of(source)
    change(document := json.loads(members["result.json"]))
    return written(path, members | {"result.json": json.dumps(document)})


def fields_of(document, name):
    return next(entry for entry in document["objects"] if entry["class"] == name)["fields"]


def npy(array):
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


def refused(path, message):
    with pytest.raises(dp.InputError, match=message) as error:
        dp.load(path)
    assert path.name in str(error.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "it is empty"),
        (b"participant,rating\n1,2\n", "not a saved result"),
        (pickle.dumps({"a": 1}), "not a saved result"),
        (b"PK", "cut short"),
    ],
)
def test_other_files(path, content, message):
    path.write_bytes(content)
    refused(path, message)


def test_other_zips_and_no_file(path):
    refused(written(path, {"xl/workbook.xml": "<a/>"}), "without result.json")
    refused(written(path, {"result.json": "[1]"}), "not that of a saved result")
    refused(written(path, {"result.json": "[" * 200_000}), "damaged")
    refused(written(path, members_of(FITS), zipfile.ZIP_BZIP2), "another method")
    refused(path.with_name("absent.dprime"), "There is no file")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(version=VERSION + 1), f"version {VERSION + 1}.*Upgrade"),
        (lambda d: d.update(version="1"), "damaged"),
        (lambda d: d.update(result={"object": 0}), "holds no result"),
        (lambda d: d["objects"][-1].update({"class": "os:system"}), 'holds a "os:system"'),
        (lambda d: d["objects"][-1].update({"class": "\x1b[2J"}), r'holds a " \[2J"'),
        (lambda d: fields_of(d, "fits").update(data=d["result"]), "damaged"),
        (lambda d: fields_of(d, "fits").pop("level"), "lacks level"),
        (lambda d: fields_of(d, "fits").update(status=["ok"]), "do not fit together"),
        (lambda d: fields_of(d, "data").update(categories=["a"]), "do not fit together"),
        (lambda d: fields_of(d, "frame").update(rows=3), "differ in length"),
        (lambda d: fields_of(d, "frame").update(rows=10**9, columns=[]), "more rows than"),
        (lambda d: fields_of(d, "account").update(sources=2), "damaged"),
        (lambda d: fields_of(d, "specification").update(restrictions=["d = 1"]), "do not lead to"),
        (lambda d: fields_of(d, "specification").update(formulas=["d ~ __import__('os')"]), "Formula"),
    ],
)
def test_edited_documents(path, change, message):
    refused(edited(path, change), message)


def test_a_saved_restriction_never_names_a_file_to_read(path):
    (other := path.with_name("other.txt")).write_text("private words")
    edited(path, lambda d: fields_of(d, "specification").update(restrictions=[str(other)]))
    with pytest.raises(dp.InputError) as error:
        dp.load(path)
    assert "private" not in str(error.value).replace(str(other), "").replace(str(path), "")


def test_arrays_hold_no_pickles_and_no_false_sizes(path):
    members = members_of(FITS)
    refused(
        written(path, members | {"arrays/0.npy": npy(np.array([{}], object))}), "neither numbers nor text"
    )
    vast = npy(np.zeros(3)).replace(b"(3,), }" + b" " * 12, b"(3000000000000,), }")
    refused(written(path, members | {"arrays/0.npy": vast}), "not the size that it states")


def test_zip_bombs(path, monkeypatch):
    bomb = members_of(FITS) | {"arrays/0.npy": bytes(3 * container.FREE_BYTES)}
    refused(written(path, bomb, zipfile.ZIP_DEFLATED), "more than 50 times its size")
    with zipfile.ZipFile(path, "a") as archive:  # the same, declared to be small
        archive.getinfo("arrays/0.npy").file_size = 200
        archive.comment = b"rewritten"
    refused(path, "damaged")
    monkeypatch.setattr(container, "MAX_DOCUMENT", 100)
    refused(FITS, "the limit is")


@given(share=st.floats(0, 1, exclude_max=True))
def test_a_cut_file_is_refused(path, share):
    content = FITS.read_bytes()
    path.write_bytes(content[: int(share * len(content))])
    refused(path, "cut short|empty")


@settings(max_examples=150)
@given(random=st.randoms(use_true_random=True))
def test_changed_bytes_never_change_a_result(path, random):
    content = bytearray(FITS.read_bytes())
    for _ in range(random.randint(1, 3)):
        content[random.randrange(len(content))] = random.randrange(256)
    path.write_bytes(content)
    try:
        loaded = dp.load(path)
    except dp.InputError:
        return
    assert loaded.to_frame().equals(dp.load(FITS).to_frame())


def places_in(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places_in(node[key])


STRAYS = [None, True, -1, 0, 2, 10**30, 0.5, "", "x", [], [[]], ["x"], {}, {"dict": {}}, {"float": "nan"}]
STRAYS += [{"object": place} for place in range(6)] + [
    {"array": f"arrays/{place}.npy"} for place in range(12)
]


@settings(max_examples=80)
@given(random=st.randoms(use_true_random=True))
def test_any_edit_gives_a_message_or_a_result_that_prints(path, random):
    def change(document):
        holder, key = random.choice(list(places_in(random.choice(document["objects"]))))
        holder[key] = random.choice(STRAYS)

    try:
        loaded = dp.load(edited(path, change, random.choice(FUZZED)))
    except dp.InputError as error:
        assert str(error).startswith("Cannot load")
    else:
        assert len(loaded.to_frame()) and loaded.sections() and loaded.to_dict()
