"""Print the first rows that a run of the example tickets fixed: python examples/show_fixes.py RUN"""

import sys

import labelmend

for row in labelmend.open_run(sys.argv[1]).table.filter(action="fix").head(5).iter_rows(named=True):
    print(f"\n{row['text']}\n  {row['team']} -> {row['clean_label']}. {row['reason']}")
