"""Weak labels: cheap guesses at a text's class, each of which abstains when it is unsure."""

from labelmend.labels.weak.sources import Labeler, Poles, choose_labelers, label_texts

__all__ = ["Labeler", "Poles", "choose_labelers", "label_texts"]
