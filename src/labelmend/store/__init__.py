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
from labelmend.store.objects import load, save, stored

__all__ = [
    "Location",
    "added_later",
    "check_target",
    "copy",
    "load",
    "locate",
    "new_file",
    "new_folder",
    "open_folder",
    "read_json",
    "remove",
    "replacing_folder",
    "save",
    "scratch_folder",
    "stored",
    "write_json",
]
