"""The evidence: metrics, calibration, the tag audit, backtests, monitoring and gates."""
