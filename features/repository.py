"""A site's Feast repository: DuckDB offline, and files or PostgreSQL for the rest."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from corrocast.config.policy import Policy
from corrocast.domain.errors import ConfigurationError
from corrocast.storage.digests import digest
from corrocast.storage.layout import Layout, replacing, write_file
from corrocast.storage.publications import ONLINE, PROJECT, REGISTRY, SETTINGS

if TYPE_CHECKING:
    from feast import FeatureStore

# A client that stays open sees an edited circuit within this time.
_REGISTRY_CACHE_SECONDS = 60


def _project(layout: Layout, policy: Policy) -> str:
    """The name is random, so that two sites in one database never read each other's circuits.

    A copy of a site has its original's random name, so in a database the folder counts too.
    """
    if not (path := layout.home("feast") / PROJECT).exists():
        write_file(path, f"site_{uuid4().hex[:12]}")
    name = path.read_text()
    return f"site_{digest(name, str(layout.root.resolve()))[:12]}" if policy.postgres else name


def postgres_url(policy: Policy) -> str | None:
    if policy.postgres is None:
        return None
    url = os.environ.get(policy.postgres, "")
    if not url.startswith(("postgresql://", "postgres://")):
        raise ConfigurationError(
            "The environment variable that policy.postgres names must hold a URL such as "
            "postgresql://user:password@host/database."
        )
    return url


def _online_postgres(url: str) -> dict[str, str | int]:
    """Feast's online store takes no URL, so it gets what a connection by the URL comes to.

    That covers the URL's options, libpq's own variables and the role's search path.
    """
    import psycopg

    with psycopg.connect(url) as connection:
        info, (schema,) = connection.info, next(connection.execute("SELECT current_schema()"))
        given = {option.keyword.decode(): option.val for option in connection.pgconn.info}
        files = {key: given[key] for key in ("sslrootcert", "sslcert", "sslkey")}
        return {
            "type": "postgres",
            "host": info.host,
            "port": info.port,
            "database": info.dbname,
            "db_schema": schema or "public",
            "user": info.user,
            "password": info.password,
            "sslmode": (given["sslmode"] or b"prefer").decode(),
            **{f"{key}_path": os.fsdecode(path) for key, path in files.items() if path},
        }


def _settings(layout: Layout, policy: Policy) -> dict[str, Any]:
    """The paths are relative to the repository, so they hold for a site that has moved."""
    settings = {
        "project": _project(layout, policy),
        "provider": "local",
        "registry": {"path": REGISTRY},
        "offline_store": {"type": "duckdb"},
        "online_store": {"type": "sqlite", "path": ONLINE},
        "entity_key_serialization_version": 3,
    }
    if url := postgres_url(policy):
        registry = {
            "registry_type": "sql",
            "path": "postgresql+psycopg://" + url.partition("://")[2],
            "cache_ttl_seconds": _REGISTRY_CACHE_SECONDS,
        }
        settings |= {"registry": registry, "online_store": _online_postgres(url)}
    return settings


def _yaml_without_passwords(settings: dict[str, Any]) -> str:
    """Another team gives its password in PGPASSWORD, which both Feast and libpq read."""
    import yaml
    from sqlalchemy import make_url

    if settings["online_store"]["type"] == "postgres":
        url = make_url(settings["registry"]["path"])._replace(password=None)
        path = url.difference_update_query(["password", "sslpassword"]).render_as_string()
        settings = settings | {
            "registry": settings["registry"] | {"path": path},
            "online_store": settings["online_store"] | {"password": "${PGPASSWORD}"},
        }
    text: str = yaml.safe_dump(settings, explicit_end=True)
    # Feast fills the variable in before it parses the text, and only a block takes any password.
    return text.replace("password: ${PGPASSWORD}", "password: |-\n    ${PGPASSWORD}")


def _client(home: Path, settings: dict[str, Any]) -> "FeatureStore":
    from feast import FeatureStore, RepoConfig

    return FeatureStore(repo_path=str(home), config=RepoConfig(repo_path=home, **settings))


def connect(layout: Layout, policy: Policy) -> "FeatureStore":
    """Opens the store as it stands."""
    return _client(layout.home("feast"), _settings(layout, policy))


@contextmanager
def editing(layout: Layout, policy: Policy) -> Iterator["FeatureStore"]:
    """Opens the store for changes. The caller holds `feast_lock`."""
    home, settings = layout.home("feast"), _settings(layout, policy)
    if policy.postgres:
        yield _client(home, settings)
    else:
        # Feast rewrites a registry file in place, under its readers, so it is given a copy.
        with replacing(home / REGISTRY) as scratch:
            if (home / REGISTRY).exists():
                scratch.write_bytes((home / REGISTRY).read_bytes())
            yield _client(home, settings | {"registry": {"path": str(scratch)}})
    write_file(home / SETTINGS, _yaml_without_passwords(settings))
