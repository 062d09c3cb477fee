from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from labelmend.cli import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run the command in this process, and check its exit code."""

    def run(*arguments, code=0):
        with pytest.raises(SystemExit) as exit:
            main([str(argument) for argument in arguments])
        outcome = Outcome(exit.value.code or 0, *capsys.readouterr())
        assert outcome.code == code, outcome.err
        return outcome

    return run
