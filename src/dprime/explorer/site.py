"""The explorer's files: its catalogue of pages, and the whole as a static site."""

import gzip
import json
import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from dprime.engine.calculus import jacobian, stable_logs
from dprime.engine.distributions import NORMAL
from dprime.engine.expression import symbol
from dprime.errors import InputError
from dprime.explorer.bundles import bundle, bundle_names
from dprime.explorer.graphs import GraphWriter
from dprime.explorer.pages import LESSONS, RIVAL, Page
from dprime.models.registry import FAMILIES
from dprime.tasks.columns import STIMULUS

STATIC = Path(__file__).parent / "static"
_CATALOGUE = "catalogue.json"
_MOST_BUNDLES = 200


def compact(document: Any) -> bytes:
    return json.dumps(document, allow_nan=False, separators=(",", ":")).encode()


def packed(document: Any) -> bytes:
    """Compressed here, and named .bin, so that it does not matter what a web host would compress."""
    return gzip.compress(compact(document), compresslevel=6, mtime=0)


def catalogue(pages: Mapping[str, Page], server: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """`server` says what the server can do; a static site has none."""
    x, normal = symbol("x"), GraphWriter()
    log_cdf = stable_logs([NORMAL.cdf(x)])
    outputs = normal.add([*log_cdf, *jacobian(log_cdf, [x])])
    return {
        "generator": "dprime",
        "pages": [page.document() for page in pages.values()],
        "rival": {"page": RIVAL, "options": dict(FAMILIES[RIVAL]().options)},
        "tabs": list(LESSONS),
        "classWords": STIMULUS.words,
        "normal": normal.document() | {"outputs": outputs},
        "server": server,
    }


def _is_earlier_export(folder: Path) -> bool:
    path = folder / _CATALOGUE
    return path.is_file() and path.read_bytes().startswith(b'{"generator":"dprime"')


def _for_export(page: Page) -> Page:
    """A site holds a file for each combination in the menus. Where those are too many, the sizes stay."""
    if len(bundle_names(page)) <= _MOST_BUNDLES:
        return page
    options = (replace(one, choices=(one.start,)) if one.limits else one for one in page.options)
    return replace(page, options=tuple(options))


def export(pages: Mapping[str, Page], folder: Path) -> None:
    """Write a site that needs no server of ours. Only an earlier export is overwritten."""
    if folder.exists() and any(folder.iterdir()) and not _is_earlier_export(folder):
        raise InputError(f"{folder} already holds other files. Export to a new or an empty folder.")
    pages = {name: _for_export(page) for name, page in pages.items()}
    folder.mkdir(parents=True, exist_ok=True)
    for earlier in list(folder.glob("models/*/*.bin")):  # or a user's model would stay on the site unseen
        earlier.unlink()
    (folder / _CATALOGUE).write_bytes(compact(catalogue(pages)))
    for source in filter(Path.is_file, STATIC.rglob("*")):
        # File by file, because copying a tree would also copy a read-only installation's permissions.
        target = folder / source.relative_to(STATIC)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    for page in pages.values():
        models = folder / "models" / page.id
        models.mkdir(parents=True, exist_ok=True)
        for name in bundle_names(page):
            (models / f"{name}.bin").write_bytes(packed(bundle(page, name)))
