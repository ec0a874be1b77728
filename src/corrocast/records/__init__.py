"""The results that one stage stores and the later ones read."""
