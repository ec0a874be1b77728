"""Guesses a first `site.toml` from the user's own files. Nothing here runs at night."""
