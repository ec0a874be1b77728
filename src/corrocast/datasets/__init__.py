"""Labelled cases, their folds, and the views that turn them into columns."""
