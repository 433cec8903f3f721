"""Finds out whether a test fails only because the sandbox withholds something that it needs."""

from forge_tui.gate.calibration.calibrator import Calibration, Calibrator, RunOnStart
from forge_tui.gate.calibration.offer import AskOffer, Offer, OfferReply, OutsideOffer

__all__ = ["AskOffer", "Calibration", "Calibrator", "Offer", "OfferReply", "OutsideOffer", "RunOnStart"]
