"""The evidence: metrics, calibration, fairness, backtests, monitoring and gates."""
