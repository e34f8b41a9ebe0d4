"""The folder that holds every sandbox, and the locks that let several processes share it."""

import fcntl
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

Progress = Callable[[str], None]


def sandbox_home() -> Path:
    chosen = os.environ.get("ODOOGATE_SANDBOX_DIR")
    return Path(chosen or platformdirs.user_cache_path("odoogate") / "sandbox").expanduser().resolve()


def private(folder: Path) -> Path:
    """Creates a folder that only this user can enter."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def write_json(path: Path, value: object) -> None:
    """Replaces the file in one step, because `status` reads it without a lock."""
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(value, indent=2))
    draft.replace(path)


@contextmanager
def locked(path: Path, *, shared: bool = False, on_wait: Callable[[], None] | None = None) -> Iterator[None]:
    """Holds a file lock. The kernel drops it with its owner, so it is never stale."""
    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    private(path.parent)
    with path.open("a") as file:
        try:
            fcntl.flock(file, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            if on_wait:
                on_wait()
            fcntl.flock(file, mode)
        yield


def is_locked(path: Path, *, even_shared: bool = False) -> bool:
    try:
        with path.open() as file:
            fcntl.flock(file, (fcntl.LOCK_EX if even_shared else fcntl.LOCK_SH) | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
