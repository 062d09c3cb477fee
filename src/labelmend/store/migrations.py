"""Bring the JSON files of an older format up to date as they are read. No other module knows of the old formats."""

from collections.abc import Callable
from typing import Any

Json = dict[str, Any]


def _settings_from_1(settings: Json) -> Json:
    return settings | {"task": "multiclass"}


def _summary_from_1(summary: Json) -> Json:
    """Format 1 applied every suggestion, and never called the noise unknown."""
    noise = summary["noise"] | {"is_unknown": False, "checked_rows": summary["actions"]["trusted"]}
    return summary | {"assume_noise": False, "support": 1.0, "pending_rows": 0, "noise": noise}


# By the format that each step starts from, the folder's kind and the file's name.
_STEPS: dict[tuple[int, str, str], Callable[[Json], Json]] = {
    (1, "run", "settings.json"): _settings_from_1,
    (1, "run", "summary.json"): _summary_from_1,
}


def upgrade(content: Any, format: int, kind: str, name: str) -> Any:
    for (start, *place), step in sorted(_STEPS.items(), key=lambda item: item[0]):
        if start >= format and place == [kind, name]:
            content = step(content)
    return content
