"""Learn from a small trusted table and large noisy ones, whose features may be coarser."""

from labelmend.transfer.model import METHODS, TransferModel, fit_transfer

__all__ = ["METHODS", "TransferModel", "fit_transfer"]
