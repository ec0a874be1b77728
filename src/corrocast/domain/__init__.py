"""Defines the vocabulary that every layer shares."""
