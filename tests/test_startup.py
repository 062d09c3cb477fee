"""What is loaded, and what works, in a fresh process."""

import subprocess
import sys
from pathlib import Path

import numba
import pytest

import labelmend
from labelmend.compiled import kernel


def loaded_by(code):
    script = f"import sys, contextlib\nwith contextlib.suppress(SystemExit):\n    {code}\nprint(*sys.modules)"
    return set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    )


def test_help_loads_nothing_heavy():
    assert not loaded_by("from labelmend.cli import main; main(['--help'])") & {"numpy", "polars", "rich"}


def test_a_script_with_no_main_guard_cleans_without_the_slow_imports():
    loaded = loaded_by("import labelmend; labelmend.clean('examples/tickets.csv', label='team', jobs=2)")
    assert "labelmend.cleaning.auto" in loaded
    assert not loaded & {"sklearn", "pandas", "matplotlib", "flask", "distributed", "multiprocessing.pool"}


def test_kernels_compile_where_no_cache_can_be_written(monkeypatch):
    monkeypatch.setattr(numba.core.caching.CacheImpl, "_locator_classes", [])
    assert kernel(lambda value: value + 1)(1) == 2


@pytest.mark.parametrize("name", labelmend.__all__)
def test_every_public_name_loads_is_documented_and_is_typed(name):
    assert getattr(labelmend, name).__doc__
    assert f" as {name}\n" in Path(labelmend.__file__).with_suffix(".pyi").read_text()
