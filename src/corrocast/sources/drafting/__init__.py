"""A first `site.toml`, guessed from the user's own files. Nothing here runs at night."""
