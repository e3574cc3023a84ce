"""Saved calls with expectations, run as tests."""
