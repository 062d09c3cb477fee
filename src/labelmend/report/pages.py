"""The Jinja templates of the report and the review page. Whatever is put into them is escaped."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

_templates = Environment(
    loader=PackageLoader("labelmend.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
_templates.filters |= {"n": "{:,}".format, "percent": lambda share, decimals=1: f"{share:.{decimals}%}"}


def render(template: str, /, **values: Any) -> str:
    return _templates.get_template(template).render(values)
