"""Turn the classes that compute into their schemas and back, and keep those as JSON, or as JSON and arrays in an npz.

Nothing is pickled, so loading runs no code.
"""

import dataclasses
import json
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from labelmend.errors import InputError

T = TypeVar("T", bound=type)

# For each stored class its schema, and the reverse; each with the schema's name for each of the class's fields.
_schemas: dict[type, tuple[Any, dict[str, str]]] = {}
_classes: dict[type, tuple[type, dict[str, str]]] = {}


def stored(schema: type[msgspec.Struct], **renamed: str) -> Callable[[T], T]:
    """Tie a dataclass to its schema. `renamed` gives the stored name of each field that the class calls otherwise.

    A class can be loaded once its module has been imported.
    """

    def register(cls: T) -> T:
        names = {field.name: renamed.get(field.name, field.name) for field in dataclasses.fields(cls)}
        if differing := set(names.values()) ^ set(schema.__struct_fields__):
            raise TypeError(f"{cls.__name__} and its schema differ in {sorted(differing)}: map them in @stored")
        _schemas[cls], _classes[schema] = (schema, names), (cls, names)
        return cls

    return register


def _each(convert: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: convert(item) for key, item in value.items()}
    return type(value)(map(convert, value)) if type(value) in (list, tuple) else value


def to_schema(value: Any) -> Any:
    if type(value) not in _schemas:
        return _each(to_schema, value)
    schema, names = _schemas[type(value)]
    return schema(**{name: to_schema(getattr(value, field)) for field, name in names.items()})


def from_schema(value: Any) -> Any:
    if type(value) not in _classes:
        return _each(from_schema, value)
    cls, names = _classes[type(value)]
    return cls(**{field: from_schema(getattr(value, name)) for field, name in names.items()})


def parse(plain: Any, schema: Any) -> Any:
    """Check plain values against a schema, and return them as the classes that compute."""
    return from_schema(msgspec.convert(plain, schema))


def as_plain(value: Any) -> Any:
    """For JSON. An option may be a NumPy number."""
    return msgspec.to_builtins(to_schema(value), enc_hook=np.generic.item)


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, EOFError, KeyError, TypeError, ValueError, msgspec.MsgspecError) as error:
        raise InputError(f"{path} is damaged ({error}): restore it from a copy, or make it again") from error


def save(value: object, path: Path) -> None:
    _write(to_schema(value), path)


def load(path: Path, schema: Any) -> Any:
    with blaming(path):
        return parse(_read(path, lambda name, fields: {"object": name, **fields}), schema)


def save_checkpoint(value: object, path: Path) -> None:
    """For work in progress, which only this very release reads again. Any of our dataclasses will do."""
    _write(value, path)


def load_checkpoint(path: Path) -> Any:
    def build(name: str, fields: dict[str, Any]) -> object:
        module, _, name = name.partition(":")
        cls = getattr(import_module(f"labelmend.{module}"), name)
        if not dataclasses.is_dataclass(cls):
            raise TypeError(f"{name} is not a part of a model")
        return cls(**fields)  # type: ignore[operator]

    with blaming(path):
        return _read(path, build)


def _write(value: object, path: Path) -> None:
    arrays: dict[str, Any] = {}

    def encode(item: Any) -> object:
        if isinstance(item, np.ndarray):
            arrays[key := f"array{len(arrays)}"] = item
            return {"array": key}
        if isinstance(item, msgspec.Struct):
            return {"object": item.__struct_config__.tag, "fields": _each(encode, msgspec.structs.asdict(item))}
        if dataclasses.is_dataclass(item):
            name = f"{type(item).__module__.removeprefix('labelmend.')}:{type(item).__name__}"
            return {"object": name, "fields": {f.name: encode(getattr(item, f.name)) for f in dataclasses.fields(item)}}
        if isinstance(item, dict):
            return {"dict": _each(encode, item)}
        if isinstance(item, tuple):
            return {"tuple": list(map(encode, item))}
        return item.item() if isinstance(item, np.generic) else _each(encode, item)

    layout = np.frombuffer(json.dumps(encode(value)).encode(), np.uint8)
    with path.open("wb") as file:
        np.savez(file, layout=layout, allow_pickle=False, **arrays)


def _read(path: Path, build: Callable[[str, dict[str, Any]], object]) -> Any:
    def decode(item: Any) -> object:
        match item:
            case {"array": key}:
                return arrays[key]
            case {"object": name, "fields": fields}:
                return build(name, _each(decode, fields))
            case {"dict": entries}:
                return _each(decode, entries)
            case {"tuple": entries}:
                return tuple(map(decode, entries))
        return _each(decode, item)

    with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        return decode(json.loads(arrays["layout"].tobytes()))
