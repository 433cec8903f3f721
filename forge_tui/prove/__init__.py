"""Judging a change that anybody made, with the gate and without a model."""
