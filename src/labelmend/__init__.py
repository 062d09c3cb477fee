"""Find and correct wrong labels, and train good classifiers from noisy ones."""

from importlib import import_module

__version__ = "0.1.0"

# Each public name and its module. Modules load on first use, since start-up is most of a small run.
_PUBLIC = {
    "CleanResult": "api.clean",
    "Comparison": "experiments.compare",
    "Evaluation": "experiments.evaluate",
    "InputError": "errors",
    "Model": "api.train",
    "NLTLClassifier": "transfer.estimators",
    "Reading": "tables",
    "Review": "api.review",
    "RobustClassifier": "api.robust",
    "WeakResult": "api.weak",
    "TrAdaBoostClassifier": "transfer.estimators",
    "clean": "api.clean",
    "find_errors": "api.finding",
    "corrupt": "experiments.corrupt",
    "evaluate": "experiments.evaluate",
    "compare": "experiments.compare",
    "load_model": "api.train",
    "open_review": "api.review",
    "open_run": "api.clean",
    "predict": "api.train",
    "serve_review": "web.server",
    "show_progress": "progress",
    "train": "api.train",
    "weak": "api.weak",
}
_NAMESPACES = ["diffusion", "graph"]

__all__ = [*_PUBLIC, *_NAMESPACES]


def __getattr__(name: str) -> object:
    if name in _NAMESPACES:
        return import_module(f"labelmend.{name}")
    if name not in _PUBLIC:
        raise AttributeError(f"module 'labelmend' has no attribute '{name}'")
    return getattr(import_module(f"labelmend.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return __all__
