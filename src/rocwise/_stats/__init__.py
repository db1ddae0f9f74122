"""Uncertainty: variances, intervals, resampling and bounds."""
