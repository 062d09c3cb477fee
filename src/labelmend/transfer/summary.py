"""What a transfer model tells its user."""

from typing import Any

import numpy as np

from labelmend.messages import listed
from labelmend.transfer.auto import Findings
from labelmend.transfer.reading import Tables

NAMES_SHOWN = 6


def summarise(tables: Tables, method: str, findings: Findings | None) -> dict[str, Any]:
    """The facts as plain values, and under "lines" as sentences."""
    domains, sources = tables.domains, {}
    for source in domains.sources:
        truth = np.append(domains.labels, -1)[domains.twins(source)]
        checked = truth >= 0
        sources[source.name] = {
            "rows": tables.sizes[source.name],
            "rows_used": len(source),
            "linked_rows": int(np.count_nonzero(domains.twins(source) >= 0)),
            "agreement": float(np.mean((truth == source.labels)[checked])) if checked.any() else None,
            "unknown_labels": dict(tables.strays[source.name].most_common()),
            "estimated_accuracy": findings.accuracies.get(source.name) if findings else None,
            "helped": findings.share > 0 and source.name in findings.believed if findings else None,
        }
    summary: dict[str, Any] = {
        "method": method,
        "trusted_rows": int(np.count_nonzero(domains.labels >= 0)),
        "columns": {column.name: column.role for column in domains.columns},
        "unused_columns": tables.unused,
        "sources": sources,
        "cross_validation": findings
        and {"trusted_only": findings.alone, "with_sources": findings.together, "share_of_sources": findings.share},
    }
    lines = [f"Trained by '{method}' on {summary['trusted_rows']:,} trusted rows of {domains.classes:,} classes."]
    for role in dict.fromkeys(summary["columns"].values()):
        lines.append(f"Read as {role}: {listed([c.name for c in domains.columns if c.role == role], NAMES_SHOWN)}.")
    if tables.unused:
        unused = [f"{name} ({reason})" for name, reason in tables.unused.items()]
        lines.append(f"Not used: {listed(unused, NAMES_SHOWN)}.")
    lines += [_describe(name, facts) for name, facts in sources.items()]
    if findings and findings.share:
        lines.append(
            f"Accuracy on the trusted rows, by cross-validation: {findings.together:.1%} with the sources, "
            f"{findings.alone:.1%} without."
        )
    elif findings:
        lines.append(
            "The sources did not help, so the model learned from the trusted rows alone. "
            f"Its accuracy, by cross-validation: {findings.alone:.1%}."
        )
    return summary | {"lines": lines}


def _describe(name: str, facts: dict[str, Any]) -> str:
    strays = facts["unknown_labels"]
    parts = [f"Source {name}: {facts['rows']:,} rows"]
    if facts["rows_used"] < facts["rows"]:
        parts[0] += f" ({facts['rows_used']:,} used)"
    parts[0] += f", {facts['linked_rows']:,} linked to trusted ones"
    if strays:
        parts.append(
            f"left out {sum(strays.values()):,} whose label is no trusted class, such as '{next(iter(strays))}'"
        )
    if facts["estimated_accuracy"] is not None:
        parts.append(f"about {facts['estimated_accuracy']:.0%} of its labels are right")
    if facts["helped"] is not None:
        parts.append("they helped" if facts["helped"] else "they did not help")
    return "; ".join(parts) + "."
