"""Predict the sentiment of replies on topics never seen, from who replied to whom and how (Lin et al. 2014)."""

from labelmend.diffusion.api import evaluate, predict, train
from labelmend.diffusion.evaluation import Evaluation
from labelmend.diffusion.model import DiffusionModel, load

__all__ = ["DiffusionModel", "Evaluation", "evaluate", "load", "predict", "train"]
