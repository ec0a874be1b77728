"""Drift with Evidently, realised error, alerts and their delivery."""
