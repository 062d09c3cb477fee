"""The one exception that means "the input is at fault"."""


class InputError(ValueError):
    """A mistake that the user can mend.

    The message is one line that names the value, its column or file, and the cure.
    """
