"""Refuse, before any work is done, an output folder that would destroy something."""

from labelmend import store
from labelmend.errors import InputError
from labelmend.tables import Data, Table
from labelmend.tables.files import is_place
from labelmend.tables.source import File


def check_output(output: store.Location | None, kind: str, *inputs: Data, overwrite: bool) -> None:
    """`inputs` are the tables and folders that the work reads, none of which may be inside the output."""
    if output is None:
        return
    target = store.locate(output)
    store.check_target(target, kind, overwrite=overwrite)
    for data in inputs:
        if isinstance(data, Table):
            name, paths = data.name, [shard.source.path for shard in data.shards if isinstance(shard.source, File)]
        else:
            name, paths = data, [store.locate(data)] if is_place(data) else []
        if any(target.resolve() in path.resolve().parents for path in paths):
            raise InputError(f"{name} is inside {target}, which would be replaced: choose another output")
