"""What `site.toml` declares, read and checked."""
