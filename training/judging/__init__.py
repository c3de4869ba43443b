"""Judge a model on sales that it has not seen: splits, backtests, calibration, leaks and importance."""
