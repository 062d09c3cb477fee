"""Save fitted objects as arrays and JSON in one npz file. Nothing is pickled, so loading runs no code."""

import dataclasses
import json
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from labelmend.errors import InputError

T = TypeVar("T", bound=type)

_classes: dict[str, type] = {}
_names: dict[type, str] = {}


def stored(name: str) -> Callable[[T], T]:
    """Let a dataclass be saved. `name` and the fields' names are the stored format; the class may move freely.

    Fields may hold arrays, JSON's scalars, lists, tuples, dictionaries with string keys and other stored classes.
    A class can be loaded once its module has been imported.
    """

    def register(cls: T) -> T:
        _classes[name], _names[cls] = cls, name
        return cls

    return register


def save(value: object, path: Path) -> None:
    arrays: dict[str, Any] = {}

    def encode(item: Any) -> object:
        if isinstance(item, np.ndarray):
            arrays[key := f"array{len(arrays)}"] = item
            return {"array": key}
        if dataclasses.is_dataclass(item):
            fields = {field.name: encode(getattr(item, field.name)) for field in dataclasses.fields(item)}
            return {"object": _names[type(item)], "fields": fields}
        if isinstance(item, dict):
            return {"dict": {key: encode(entry) for key, entry in item.items()}}
        if isinstance(item, tuple):
            return {"tuple": [encode(entry) for entry in item]}
        if isinstance(item, list):
            return [encode(entry) for entry in item]
        return item.item() if isinstance(item, np.generic) else item

    layout = np.frombuffer(json.dumps(encode(value)).encode(), np.uint8)
    with path.open("wb") as file:
        np.savez(file, layout=layout, allow_pickle=False, **arrays)


def load(path: Path) -> Any:
    def decode(item: Any) -> object:
        match item:
            case {"array": key}:
                return arrays[key]
            case {"object": name, "fields": fields}:
                return _classes[name](**{key: decode(entry) for key, entry in fields.items()})
            case {"dict": entries}:
                return {key: decode(entry) for key, entry in entries.items()}
            case {"tuple": entries}:
                return tuple(map(decode, entries))
            case list():
                return list(map(decode, item))
        return item

    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            return decode(json.loads(arrays["layout"].tobytes()))
    except (zipfile.BadZipFile, EOFError, KeyError, ValueError) as error:
        raise InputError(f"{path} is damaged ({error}): restore it from a copy, or make it again") from error
