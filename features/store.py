"""A site's Feast store: DuckDB offline, and SQLite or PostgreSQL for registry and online store."""

import os
from pathlib import Path
from typing import Any
from uuid import uuid4

from corrocast.config.policy import Policy
from corrocast.domain.errors import ConfigurationError
from corrocast.storage.layout import Layout, write_file


def project_file(layout: Layout) -> Path:
    return layout.home("feast") / "project"


def _project(layout: Layout) -> str:
    """Random, so that two sites in one database never read each other's circuits."""
    if not (path := project_file(layout)).exists():
        write_file(path, f"site_{uuid4().hex[:12]}")
    return path.read_text()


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


def _online_postgres(url: str) -> dict[str, Any]:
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


def _databases(layout: Layout, policy: Policy) -> tuple[str, dict[str, Any]]:
    from sqlalchemy import URL, make_url

    if (text := postgres_url(policy)) is None:
        home = layout.home("feast")
        registry = URL.create("sqlite", database=str(home / "registry.sqlite"))
        return str(registry), {"type": "sqlite", "path": str(home / "online.sqlite")}
    url = make_url(text).set(drivername="postgresql+psycopg")
    return url.render_as_string(hide_password=False), _online_postgres(text)


def open_store(layout: Layout, policy: Policy) -> Any:
    from feast import FeatureStore, RepoConfig

    project = _project(layout)
    registry, online = _databases(layout, policy)
    config = RepoConfig(
        project=project,
        provider="local",
        # SQL even when embedded: the file registry is rewritten in place, under its readers.
        registry={"registry_type": "sql", "path": registry, "cache_ttl_seconds": 0},
        offline_store={"type": "duckdb"},
        online_store=online,
        entity_key_serialization_version=3,
    )
    return FeatureStore(repo_path=str(layout.home("feast")), config=config)
