"""Write under a hidden name, then rename: a reader never sees half of anything."""

import hashlib
import json
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from labelmend.errors import InputError
from labelmend.store.migrations import upgrade
from labelmend.store.objects import as_plain, blaming, parse
from labelmend.store.schemas import Manifest

Location = str | os.PathLike[str]

MANIFEST = "labelmend.json"
FORMAT_VERSION = 2


def locate(place: Location) -> Path:
    """Turn a path or an fsspec URL into an object with `Path`'s methods. Use `.open()`, not `str()`, to read it."""
    if "://" not in str(place):
        return Path(place).expanduser()
    try:
        from upath import UPath
    except ImportError:
        raise InputError(f"{place} is a URL: install labelmend's 'dask' extra to read and write those") from None
    try:
        return cast(Path, UPath(place))
    except (ImportError, ValueError) as error:
        raise InputError(f"{place} cannot be reached ({error}): install its fsspec package, or give a path") from None


def read_json(path: Path, schema: Any = Any) -> Any:
    """A file of a stored folder, in the present format, and checked against its schema."""
    manifest = _manifest(path.parent) if path.name != MANIFEST else None
    with blaming(path):
        content = json.loads(path.read_text(encoding="utf-8"))
        return parse(upgrade(content, manifest.format, manifest.kind, path.name) if manifest else content, schema)


def _manifest(folder: Path) -> Manifest | None:
    return read_json(folder / MANIFEST, Manifest) if (folder / MANIFEST).is_file() else None


def write_json(path: Path, value: object) -> None:
    path.write_text(json.dumps(as_plain(value), ensure_ascii=False, indent=2, allow_nan=False) + "\n", encoding="utf-8")


def remove(path: Path) -> None:
    """Delete a file or a whole folder, if it is there."""
    if not path.is_dir():
        path.unlink(missing_ok=True)
    elif hasattr(path, "fs"):
        path.fs.rm(path.path, recursive=True)  # type: ignore[attr-defined]
    else:
        shutil.rmtree(path)


def copy(source: Path, target: Path) -> None:
    """Copy a file or a whole folder."""
    if source.is_dir():
        target.mkdir(exist_ok=True)
        for child in source.iterdir():
            copy(child, target / child.name)
    else:
        with source.open("rb") as original, target.open("wb") as file:
            shutil.copyfileobj(original, file)


def _move(source: Path, target: Path) -> None:
    if hasattr(source, "fs"):
        source.fs.mv(source.path, target.path, recursive=True)  # type: ignore[attr-defined]
    else:
        source.replace(target)


def _hidden_twin(target: Path, state: str = "partial") -> Path:
    """A fresh name beside `target` that ends as it does, since writers choose a format by the ending."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        raise InputError(f"{target} would be inside a file, not a folder: choose another output") from None
    return target.with_name(f".{state}-{uuid.uuid4().hex[:8]}-{target.name}")


def _siblings(target: Path, state: str) -> list[Path]:
    twin = re.compile(rf"\.{state}-[0-9a-f]{{8}}-{re.escape(target.name)}")
    return [path for path in target.parent.iterdir() if twin.fullmatch(path.name)]


@contextmanager
def scratch_folder(target: Path, job: str | None) -> Iterator[Path]:
    """Yield a hidden folder beside `target`, for work in progress, and remove it at the end.

    `job` describes the input and the options. If it is given, an interrupted job's folder stays, and the same job
    finds it again; any other job removes it.
    """
    target = target.absolute()
    folder = _hidden_twin(target, "scratch")
    if job is not None:
        folder = target.with_name(f".scratch-{hashlib.sha256(job.encode()).hexdigest()[:8]}-{target.name}")
    for other in _siblings(target, "scratch"):
        if other.name != folder.name:
            remove(other)
    folder.mkdir(exist_ok=True)
    try:
        yield folder
    except BaseException as error:
        if job is None or isinstance(error, InputError):
            remove(folder)
        raise
    remove(folder)


def check_target(target: Path, kind: str, *, overwrite: bool) -> None:
    """Refuse, before any work is done, a place where a new folder of this kind would destroy something."""
    if not target.exists() or (target.is_dir() and not any(target.iterdir())):
        return
    if (manifest := _manifest(target)) is None or manifest.kind != kind:
        raise InputError(f"{target} exists and is not a labelmend {kind}: choose another output")
    if not overwrite:
        raise InputError(f"{target} already holds a {kind}: choose another output, or pass --overwrite")


@contextmanager
def new_file(target: Location, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a path to write to, which becomes `target` if the block ends well."""
    final = locate(target)
    if final.is_dir():
        raise InputError(f"{final} is a folder: name a file to write")
    if final.exists() and not overwrite:
        raise InputError(f"{final} already exists: choose another output, or pass --overwrite")
    draft = _hidden_twin(final)
    try:
        yield draft
        _move(draft, final)
    finally:
        remove(draft)


@contextmanager
def replacing_folder(target: Path) -> Iterator[Path]:
    """Yield a folder to fill, which takes the place of `target` if the block ends well."""
    final = target.absolute()
    draft, old = _hidden_twin(final), _hidden_twin(final, "replaced")
    for abandoned in _siblings(final, "partial"):
        remove(abandoned)
    draft.mkdir()
    try:
        yield draft
        if final.exists():
            _move(final, old)
        try:
            _move(draft, final)
        except BaseException:
            if old.exists() and not final.exists():
                _move(old, final)
            raise
        remove(old)
    finally:
        remove(draft)


@contextmanager
def new_folder(target: Location, kind: str, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a folder to fill, which becomes `target`, marked with its kind and format, if the block ends well.

    The manifest lists what was written, so that when the folder is replaced, whatever else it has come to hold stays.
    """
    final = locate(target)
    check_target(final, kind, overwrite=overwrite)
    with replacing_folder(final) as draft:
        yield draft
        written = sorted({path.name for path in draft.iterdir()} - {MANIFEST})
        write_json(draft / MANIFEST, Manifest(kind, FORMAT_VERSION, written))
        for path in added_later(final):
            if path.name not in written:
                copy(path, draft / path.name)


def added_later(folder: Path) -> list[Path]:
    """What a stored folder holds beyond what was written with it."""
    manifest = _manifest(folder)
    return [path for path in folder.iterdir() if path.name not in (MANIFEST, *manifest.files)] if manifest else []


def open_folder(place: Location, kind: str) -> Path:
    """Return the path of a stored folder, having checked its kind and that this release can read it."""
    folder = locate(place)
    if (manifest := _manifest(folder)) is None:
        raise InputError(f"{folder} is not a labelmend {kind}: give the folder that was named with -o")
    if manifest.kind != kind:
        raise InputError(f"{folder} holds a {manifest.kind}, not a {kind}: give a {kind}'s folder")
    if manifest.format > FORMAT_VERSION:
        raise InputError(f"{folder} has format {manifest.format}, from a newer labelmend: upgrade to open it")
    return folder
