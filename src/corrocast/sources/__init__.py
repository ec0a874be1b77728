"""Reads plant and lab files as they come, and stores them for good."""
