"""Leaderboards, promotion and the artefact that predicts."""
