"""Recent addresses on disk, one file each. The cache only saves time, so its failures never fail a lookup."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

from _viacep import Address
from platformdirs import user_cache_path

LIFETIME_S = 500
FOLDER = user_cache_path("mcp-desk-zipcode", appauthor=False) / "v1"  # count up when Address changes


def read(url: str) -> Address | None:
    file = _file_of(url)
    with suppress(OSError, ValueError):
        if _is_fresh(file):
            return Address.model_validate_json(file.read_bytes())
    return None


def write(url: str, address: Address) -> None:
    with suppress(OSError):
        FOLDER.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Written aside and renamed, so that another server never reads half a file.
        draft = FOLDER / f"{os.urandom(8).hex()}.tmp"
        draft.write_text(address.model_dump_json(), encoding="utf-8")
        draft.replace(_file_of(url))
        for file in FOLDER.iterdir():
            with suppress(OSError):  # another server may be clearing up too
                if not _is_fresh(file):
                    file.unlink()


def _file_of(url: str) -> Path:
    # Named after the whole URL, so that a test server's answers are never taken for ViaCEP's.
    return FOLDER / f"{hashlib.sha256(url.encode()).hexdigest()}.json"


def _is_fresh(file: Path) -> bool:
    return abs(time.time() - file.stat().st_mtime) < LIFETIME_S  # abs: the clock may have been set back
