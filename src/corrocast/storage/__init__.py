"""Keeps what a site stores under its state folder."""
