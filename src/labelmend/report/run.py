"""A run's `report.html`."""

from labelmend.cleaning.run import REPORT_FILE, Run


def write_report(run: Run) -> None:
    (run.folder / REPORT_FILE).write_text("", encoding="utf-8")
