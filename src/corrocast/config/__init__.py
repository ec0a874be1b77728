"""Reads and checks what `site.toml` declares."""
