"""The docs' examples run, and their links lead somewhere."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture
def workplace(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_examples_run_and_print_what_is_shown(page, workplace, capsys):
    """An example that prints is followed by its `output`, in which ... stands for anything."""
    names, text = {}, page.read_text(encoding="utf-8")
    for code, shown in re.findall(
        r"^```python\n(.*?)^```\n(?:\n```output\n(.*?)^```)?", text, re.DOTALL | re.MULTILINE
    ):
        exec(compile(code, page.name, "exec"), names)
        printed = capsys.readouterr().out
        assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE), (
            printed
        )


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "examples/" in "".join(blocks(page, "sh"))], ids=lambda page: page.name
)
def test_commands_on_the_example_files_run(page, workplace, cli):
    commands = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    ran = 0
    for words in (shlex.split(command, comments=True) for command in commands if command.startswith("labelmend ")):
        inputs = [
            word
            for word, before in zip(words[1:], words, strict=False)
            if before not in ("-o", "--export") and re.search(r"\.(csv|xlsx|parquet)$", word)
        ]
        serves = words[1] == "review" and "--export" not in words
        if any("examples/" in word for word in words) and all(Path(word).exists() for word in inputs) and not serves:
            cli(*words[1:])
            ran += 1
    assert ran


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings], (
                anchor
            )
