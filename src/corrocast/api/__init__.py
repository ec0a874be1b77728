"""The Python interface to a site."""
