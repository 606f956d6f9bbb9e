"""Metrics, logs and traces. Only a server imports the libraries behind them."""
