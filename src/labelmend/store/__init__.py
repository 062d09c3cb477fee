"""Files and versioned folders that appear whole or not at all."""

from labelmend.store.folders import (
    Location,
    added_later,
    check_target,
    copy,
    locate,
    new_file,
    new_folder,
    open_folder,
    read_json,
    remove,
    replacing_folder,
    scratch_folder,
    write_json,
)
from labelmend.store.objects import as_plain, blaming, load, load_checkpoint, parse, save, save_checkpoint, stored

__all__ = [
    "Location",
    "added_later",
    "as_plain",
    "blaming",
    "check_target",
    "copy",
    "load",
    "load_checkpoint",
    "locate",
    "new_file",
    "new_folder",
    "open_folder",
    "parse",
    "read_json",
    "remove",
    "replacing_folder",
    "save",
    "save_checkpoint",
    "scratch_folder",
    "stored",
    "write_json",
]
