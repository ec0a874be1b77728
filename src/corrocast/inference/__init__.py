"""From a stored champion to an answer, with its interval and warnings."""
