# What type checkers and editors see of the names that __init__.py loads on first use.
from labelmend.errors import InputError as InputError
from labelmend.progress import show_progress as show_progress

__version__: str
