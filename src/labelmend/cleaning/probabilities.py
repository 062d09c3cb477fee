class Probabilities: ...


def probability_columns(table, p):
    return []


def gather_probabilities(*a): ...
