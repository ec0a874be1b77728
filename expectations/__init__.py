"""Validation by Great Expectations. Importing `rules` teaches GX the expectations of our suites."""
