"""The reference pages name all that there is."""

import inspect
import re
from dataclasses import fields
from functools import reduce
from pathlib import Path

import pytest
import typer

import labelmend
from labelmend.cli import app
from labelmend.cli.options import READING
from labelmend.options import Options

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


@pytest.mark.parametrize("function", [labelmend.clean, labelmend.train], ids=["clean", "train"])
@pytest.mark.parametrize("option", fields(Options), ids=lambda option: option.name)
def test_python_has_each_option_with_its_default_and_describes_it(function, option):
    default = None if option.type == list[str] else option.default
    if (function, option.name) == (labelmend.train, "min_confidence"):
        default = 0  # a doubtful row is only shared among classes
    assert inspect.signature(function).parameters[option.name].default == default
    assert re.search(rf"^    (\w+, )*{option.name}\b", inspect.cleandoc(function.__doc__).replace("\n", "\n    "), re.M)
    assert f"`--{'no-' * (default is True)}{option.name.replace('_', '-')}" in (DOCS / "commands.md").read_text("utf-8")


@pytest.mark.parametrize("name", sorted(COMMANDS.keys() - {"labelmend review", "labelmend decide"}))
def test_a_commands_options_and_the_defaults_in_its_help_are_the_librarys(name):
    parameters = inspect.signature(reduce(getattr, name.split()[1:], labelmend)).parameters
    for option in (own for own in COMMANDS[name].params if own.opts[0].startswith("-")):
        if option.name not in (*READING, "probability"):
            default = parameters[option.name].default
            if isinstance(option.show_default, str) and default is not None:
                assert type(default)(option.show_default) == default, option.name
