# What type checkers and editors see of the names that __init__.py loads on first use.
from labelmend import diffusion as diffusion
from labelmend.api import graph as graph
from labelmend.api.clean import CleanResult as CleanResult
from labelmend.api.clean import clean as clean
from labelmend.api.clean import open_run as open_run
from labelmend.api.finding import find_errors as find_errors
from labelmend.api.review import Review as Review
from labelmend.api.review import open_review as open_review
from labelmend.api.robust import RobustClassifier as RobustClassifier
from labelmend.api.train import Model as Model
from labelmend.api.train import load_model as load_model
from labelmend.api.train import predict as predict
from labelmend.api.train import train as train
from labelmend.api.weak import WeakResult as WeakResult
from labelmend.api.weak import weak as weak
from labelmend.errors import InputError as InputError
from labelmend.experiments.compare import Comparison as Comparison
from labelmend.experiments.compare import compare as compare
from labelmend.experiments.corrupt import corrupt as corrupt
from labelmend.experiments.evaluate import Evaluation as Evaluation
from labelmend.experiments.evaluate import evaluate as evaluate
from labelmend.progress import show_progress as show_progress
from labelmend.tables import Reading as Reading
from labelmend.transfer.estimators import NLTLClassifier as NLTLClassifier
from labelmend.transfer.estimators import TrAdaBoostClassifier as TrAdaBoostClassifier
from labelmend.web.server import serve_review as serve_review

__version__: str
