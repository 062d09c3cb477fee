"""The reference pages name all that there is."""

import re
from pathlib import Path

import pytest
import typer

import labelmend
from labelmend.cli import app

DOCS = Path(__file__).parents[1] / "docs"


def commands(command, name="labelmend"):
    if not hasattr(command, "commands"):
        return {name: command}
    return {k: v for word, inner in command.commands.items() for k, v in commands(inner, f"{name} {word}").items()}


COMMANDS = commands(typer.main.get_command(app))


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_synopsis_has_exactly_its_options(name):
    page = (DOCS / "commands.md").read_text(encoding="utf-8")
    synopsis = re.search(rf"^{name} .*(\n    .*)*", page, re.MULTILINE)[0]
    synopsis = synopsis.replace("READING", "--sheet --no-header --encoding")
    options = [p for p in COMMANDS[name].params if p.opts[0].startswith("-")]
    assert set(re.findall(r"-[-a-z]+", synopsis)) == {(p.secondary_opts or p.opts)[-1] for p in options}


def test_every_public_name_is_on_the_python_page():
    page, spaces = (DOCS / "python.md").read_text(encoding="utf-8"), ["graph", "diffusion"]
    names = [name for name in labelmend.__all__ if name not in spaces]
    names += [f"{space}.{name}" for space in spaces for name in getattr(labelmend, space).__all__]
    assert [name for name in names if not re.search(f"`{name}[`(]", page)] == []
