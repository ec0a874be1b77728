"""This package cross-validates the models, picks a champion and makes its artefact."""
