"""`corrocast schema`: the JSON Schema by which editors complete and check `site.toml`."""


def schema() -> None:
    """Print the JSON Schema by which an editor completes and checks site.toml.

    Save it as site.schema.json beside site.toml, and begin site.toml with the line
    `#:schema ./site.schema.json`. `init` and `demo` do both.
    """
    from corrocast.config.schema import schema_text

    print(schema_text(), end="")
