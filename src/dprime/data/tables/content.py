"""A file's bytes: unpacked within a limit, decoded, or named for what they are."""

from __future__ import annotations

import codecs
import re
from pathlib import Path
from typing import Any

from dprime.data.tables.labels import quoted
from dprime.errors import InputError, option

MAX_BYTES = 2_000_000_000  # of one file, once unpacked
_AS_CSV = "Save the table as CSV."
_PICKLE = "a Python pickle, which is not opened because it can run code. Use the CSV file of the same run."
_BY_SUFFIX = {
    r"\.(edat|emrg)\d?": "E-Prime's own data file. Use the .txt log beside it, or export it in E-DataAid.",
    r"\.(psydat|pkl|pickle)": _PICKLE,
    r"\.(sas7bdat|xpt)": f"a SAS file. {_AS_CSV}",
    r"\.(jasp|omv|numbers|docx?|odt|pptx?|spv)": f"a program's own document. {_AS_CSV}",
}
_BY_START = {
    rb"%PDF-": f"a PDF document. {_AS_CSV}",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP": f"an image. {_AS_CSV}",
    rb"MATLAB 7\.": "a MATLAB file of version 7.3. In MATLAB, save it again with save(…, '-v7').",
    rb"\x89HDF": f"an HDF5 file. {_AS_CSV}",
    rb"\x93NUMPY|ARROW1\0|SQLite format 3\0": f"a NumPy, Feather or SQLite file. {_AS_CSV}",
    rb"(?i)\s*<(!doctype html|html)": "a web page. Download the raw file, not the page that shows it.",
    rb"version https://git-lfs": "a pointer of Git LFS. Fetch the file itself with git lfs pull.",
}
# These are at home under other extensions.
_NO_TEXT = {
    rb"PK\x03\x04": "a ZIP archive or a workbook. Unpack it, or give it the extension .xlsx or .ods.",
    rb"\xd0\xcf\x11\xe0": "an older Office document. If it is a workbook, give it the extension .xls.",
    rb"\$FL[23]@": "an SPSS file. Give it the extension .sav.",
    rb"<stata_dta>": "a Stata file. Give it the extension .dta.",
    rb"PAR1\x15": "a Parquet file. Give it the extension .parquet.",
    rb"MATLAB 5\.0 MAT": "a MATLAB file. Give it the extension .mat.",
    rb"\x1f\x8b|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a": "packed. Unpack it, or give it an extension such as .csv.gz.",
}


def refuse_other_kinds(path: Path, start: bytes, as_text: bool) -> None:
    starts = _BY_START | _NO_TEXT if as_text else _BY_START
    kinds = [kind for suffix, kind in _BY_SUFFIX.items() if re.fullmatch(suffix, path.suffix.lower())]
    kinds += [kind for pattern, kind in starts.items() if re.match(pattern, start[:200], re.DOTALL)]
    if kinds:
        raise InputError(f"it is {kinds[0]}")


def all_bytes(stream: Any, expected: int = 0, limit: int | None = None) -> bytes:
    blocks, size = [], 0
    while block := stream.read(max(expected - size, 1 << 16)):
        blocks.append(block)
        check_bytes(size := size + len(block), limit)
    return b"".join(blocks)


def check_bytes(size: int, limit: int | None = None) -> None:
    if size > (limit := limit or MAX_BYTES):
        raise InputError(
            f"unpacked, it is larger than the limit of {limit / 1e6:,g} MB. Split it into several files."
        )


def as_utf8(content: bytes, encoding: str | None) -> tuple[bytes, dict[str, str]]:
    """The text in UTF-8, and a note if it was not in Unicode."""
    if encoding is not None:
        try:
            text = content.decode(encoding).removeprefix("\ufeff").encode()
        except (LookupError, ValueError) as error:
            raise InputError(f"it cannot be read with {option('encoding', encoding)} ({error}).") from None
        is_unicode = codecs.lookup(encoding).name.startswith("utf")
        return text, {} if is_unicode else {"encoding": f"the text was read as {encoding}."}
    import charset_normalizer

    # Codes and numbers are no prose, so the library's scoring of prose is off: it only has to fit.
    match = charset_normalizer.from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=99.0,
        preemptive_behaviour=False,
    ).best()
    others = f"as in {option('encoding', 'mac_roman')} or {option('encoding', 'cp1251')}"
    if match is None:
        raise InputError(f"it is not text in Unicode or Windows-1252. Name its encoding, {others}.")
    if match.encoding == "utf_8" and not match.bom:
        return content, {}
    decoded = str(match)
    if match.encoding != "cp1252" or not (found := re.search(r"[^\0-\x7f][^\0- ,;|\"]{0,20}", decoded)):
        return decoded.encode(), {}
    word = re.split(r"\W", decoded[max(found.start() - 20, 0) : found.start()])[-1] + found[0]
    return decoded.encode(), {
        "encoding": f"the text is not Unicode, and was read as Windows-1252, which gives {quoted([word])}. "
        f"If that is garbled, name the encoding, {others}.",
    }
