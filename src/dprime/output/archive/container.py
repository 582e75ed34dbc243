"""The zip: its members, its version and its limits."""

import io
import json
import math
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

import dprime
from dprime.errors import InputError
from dprime.output.archive.records import VERSION

DOCUMENT = "result.json"
MAX_UNPACKED = 16 * 2**30
MAX_DOCUMENT = 256 * 2**20
MAX_EXPANSION = 50  # times the size of the file, once it unpacks to more than FREE_BYTES
FREE_BYTES = 8 * 2**20
ARRAY_KINDS = "biufU"
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_SAMPLE = 2**16
_PIECE = 2**24


def _too_large(sizes: Mapping[str, int]) -> str | None:
    for what, size, limit in (
        ("it unpacks to", sum(sizes.values()), MAX_UNPACKED),
        (f"its {DOCUMENT} has", sizes.get(DOCUMENT, 0), MAX_DOCUMENT),
    ):
        if size > limit:
            return f"{what} {size / 2**20:,.0f} MB, and the limit is {limit // 2**20:,} MB"
    return None


def _expands_too_far(unpacked: int, packed: int) -> bool:
    return unpacked > max(FREE_BYTES, MAX_EXPANSION * packed)


def _is_noise(array: np.ndarray) -> bool:
    """Draws and the like, which take long to compress and hardly shrink."""
    return (
        array.dtype.kind == "f"
        and array.size > _SAMPLE
        and len(np.unique(array.flat[:_SAMPLE])) > _SAMPLE / 2
    )


def _pack(file: BinaryIO, text: bytes, arrays: Mapping[str, np.ndarray], method: int) -> int:
    """Returns the size unpacked."""
    file.seek(0)
    file.truncate()
    with zipfile.ZipFile(file, "w", method, compresslevel=1) as archive:
        with archive.open(DOCUMENT, "w") as member:
            member.write(text)
        for name, array in arrays.items():
            archive.compression = zipfile.ZIP_STORED if _is_noise(array) else method
            with archive.open(name, "w", force_zip64=array.nbytes > 2**30) as member:
                npy.write_array(member, array, version=(1, 0), allow_pickle=False)
        return sum(member.file_size for member in archive.infolist())


def write(file: BinaryIO, content: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
    document = {"format": "dprime", "version": VERSION, "written_by": dprime.__version__, **content}
    text = json.dumps(document, allow_nan=False, separators=(",", ":")).encode()
    # With room for each array's header, so that whatever is written can be read.
    if reason := _too_large({DOCUMENT: len(text)} | {name: a.nbytes + 256 for name, a in arrays.items()}):
        raise InputError(f"The result is too large to save: {reason}.")
    if _expands_too_far(_pack(file, text, arrays, zipfile.ZIP_DEFLATED), file.tell()):
        _pack(file, text, arrays, zipfile.ZIP_STORED)


@dataclass(frozen=True)
class Container:
    """An open file. An InputError from here is a clause, to follow "Cannot load FILE: "."""

    archive: zipfile.ZipFile
    unpacked: int  # bytes

    @classmethod
    def of(cls, file: BinaryIO) -> "Container":
        if not b"PK\x03\x04".startswith(start := file.read(4)) or not start:
            raise InputError(
                "it is not a saved result, such as save() or -o writes to a .dprime file."
                if start
                else "it is empty."
            )
        size = file.seek(0, io.SEEK_END)
        try:
            archive = zipfile.ZipFile(file)
        except zipfile.BadZipFile:
            raise InputError("it is cut short or damaged. Copy or download it again.") from None
        sizes = {member.filename: member.file_size for member in archive.infolist()}
        if DOCUMENT not in sizes:
            raise InputError(f"it is a zip or a workbook without {DOCUMENT}, so not a saved result.")
        if any(member.compress_type not in _METHODS for member in archive.infolist()):
            raise InputError("it is compressed by another method than deflate.")
        if reason := _too_large(sizes):
            raise InputError(f"{reason}.")
        if _expands_too_far(sum(sizes.values()), size):
            raise InputError(
                f"it unpacks to more than {MAX_EXPANSION} times its size, as no saved result does."
            )
        return cls(archive, sum(sizes.values()))

    def _read(self, name: str) -> bytearray:
        """In pieces, so that memory follows what is really there and never exceeds what was declared."""
        content = bytearray()
        with self.archive.open(name) as member:
            while piece := member.read(_PIECE):
                content += piece
        return content

    def document(self) -> dict[str, Any]:
        document = json.loads(self._read(DOCUMENT))
        if not isinstance(document, dict) or document.get("format") != "dprime":
            raise InputError(f"its {DOCUMENT} is not that of a saved result.")
        version = document["version"]
        if type(version) is not int or version < 1:
            raise ValueError("the version is no whole number above 0")
        if version > VERSION:
            raise InputError(
                f"it has format version {version}, and dprime {dprime.__version__} reads up to version "
                f"{VERSION}. Upgrade dprime to open it."
            )
        return document

    def array(self, name: str) -> np.ndarray:
        content = self._read(name)
        head = io.BytesIO(content[:_SAMPLE])
        if npy.read_magic(head) != (1, 0):
            raise ValueError(f"{name} is not of .npy version 1.0")
        shape, by_column, dtype = npy.read_array_header_1_0(head)
        if dtype.kind not in ARRAY_KINDS:
            raise ValueError(f"{name} holds neither numbers nor text")
        if math.prod(shape) * dtype.itemsize != len(content) - head.tell() or max(shape, default=0) > 2**31:
            raise ValueError(f"{name} has not the size that it states")
        values = np.frombuffer(content, dtype, offset=head.tell()).reshape(
            shape, order="F" if by_column else "C"
        )
        return values.astype(dtype.newbyteorder("="), copy=False)
