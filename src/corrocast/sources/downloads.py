"""Keeps local copies of the files on a share or in an object store, for the readers to open."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import fsspec

from corrocast.config.source import Source, fixed_part
from corrocast.domain.errors import UnreadableFile
from corrocast.sources.outages import (
    NOT_THERE,
    Outage,
    Overdue,
    missing_driver,
    within,
    without_secrets,
)
from corrocast.storage.digests import digest
from corrocast.storage.layout import flush

# Each kind of store gives some of these in its listing, and one changes with a file's content.
_VERSION_KEYS = ("ETag", "etag", "generation", "mtime", "LastModified", "last_modified", "modify")
_CREDENTIAL = re.compile(r"(AWS|AZURE|FSSPEC|GOOGLE)_.*(KEY|SECRET|TOKEN|PASS|CONNECTION|SAS)")


class Downloads(NamedTuple):
    files: dict[str, Path]
    faults: list[UnreadableFile]  # These were listed, and could not be copied.


def _secrets() -> list[str]:
    values = [value for name, value in os.environ.items() if _CREDENTIAL.match(name.upper())]
    # A connection string holds its key among other settings.
    return [*values, *(part for value in values for part in re.findall(r"=([^;]{16,})", value))]


@contextmanager
def _as_outage(address: str) -> Iterator[None]:
    """Each store's client raises errors of its own classes."""
    try:
        yield
    except Outage:
        raise
    except ImportError as error:
        raise missing_driver(address.rpartition("::")[2].partition("://")[0], error) from None
    except (FileNotFoundError, NotADirectoryError):
        raise Outage(NOT_THERE) from None
    except Exception as error:
        raise Outage(without_secrets(error, _secrets())) from None


def _listing(address: str, spelled: Callable[[str, bool], str]) -> tuple[Any, dict[str, Any]]:
    """Gives the file system, and what it says of each file, by the file's address."""
    pattern, chain, outer = address.partition("::")
    store, path = fsspec.url_to_fs(address, skip_instance_cache=True, use_listings_cache=False)
    plain = not re.search(r"[*?\[]", path)
    if plain and not store.isdir(path) and store.isfile(path):
        return store, {address: store.info(path) | {"name": path}}
    path, pattern = spelled(path, plain), spelled(pattern, plain)
    found, folder = store.glob(path, detail=True), fixed_part(path)
    if not found:  # A pattern finds nothing in a folder that is gone or forbidden, too.
        is_bucket = hasattr(store, "split_path")  # Its folders exist only while they hold a file.
        store.ls(folder.partition("/")[0] if is_bucket else folder)
    return store, {
        fixed_part(pattern) + name.removeprefix(folder) + chain + outer: details | {"name": name}
        for name, details in found.items()
        if details["type"] != "directory"
    }


def _copy(store: Any, remote: str, local: Path) -> None:
    """A copy that ran out of time may go on, so each has a scratch name of its own."""
    store.get_file(remote, str(scratch := local.with_name(uuid4().hex)))
    flush(scratch)
    scratch.replace(local)


def download(
    source: Source,
    folder: Path,
    spelled: Callable[[str, bool], str],
    ignored: Callable[[str, str], bool],
) -> Downloads:
    """Lists a source's files, copies those that have changed, and forgets those that have gone.

    `spelled` completes a pattern, and `ignored` takes a file's path and its name in the folder.
    """
    address, seconds = source.files.replace("\\", "/"), source.timeout_seconds
    with _as_outage(address):
        store, listed = within(seconds, partial(_listing, address, spelled))
    found = Downloads({}, [])
    for name, details in sorted(listed.items()):
        if ignored(details["name"], name.partition("::")[0].removeprefix(fixed_part(address))):
            continue
        version = [str(details[key]) for key in _VERSION_KEYS if details.get(key)] or uuid4().hex
        told = digest(name, version, details.get("size"), str(details.get("created")))[:32]
        local = folder / told / f"copy{Path(details['name']).suffix[:10]}"
        try:
            if not local.is_file() or details.get("size") not in (None, local.stat().st_size):
                local.parent.mkdir(parents=True, exist_ok=True)
                with _as_outage(address):
                    within(seconds, partial(_copy, store, details["name"], local))
            found.files[name] = local
        except Overdue:
            raise
        except Outage as outage:
            found.faults.append(UnreadableFile(name, f"it could not be copied: {outage}"))
    for gone in set(folder.glob("*")) - {local.parent for local in found.files.values()}:
        shutil.rmtree(gone, ignore_errors=True)
    return found
