"""The build cache: folders named by a hash of all that went into them.

A folder or file appears by one rename, complete, so builds that run at once need no lock. A process holds a
shared lock on each folder that it uses, only so that pruning leaves it alone.
"""

import atexit
import contextlib
import fcntl
import functools
import hashlib
import os
import shutil
import sys
import time
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
lazy import tempfile

from lanestep.errors import BuildError, UsageError

DEFAULT_MEGABYTES = 2048
_SMALLEST_FREE_SPACE = 64 << 20
_PRUNE_INTERVAL = 60
_ABANDONED_AFTER = 3600


def digest(*parts: object) -> str:
    """A hash of strings, bytes, numbers and containers of them."""
    return hashlib.blake2b(repr(parts).encode(), digest_size=16).hexdigest()


def stamp(path: str | os.PathLike[str]) -> tuple[int, int, int] | None:
    """What changes whenever the file is written or replaced; None if there is no such file."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def root() -> Path:
    """The cache's folder, which only this user can enter."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return _usable(os.path.abspath(os.environ.get("LANESTEP_CACHE") or os.path.join(home, "lanestep")))


@functools.cache
def _usable(place: str) -> Path:
    # A folder of our own inside the chosen one: pruning must never meet a file of the user's.
    folder = Path(place, f"builds-{os.getuid()}")
    problem = _problem_with(folder)
    if problem is None:
        return folder
    if sys.stderr.isatty():
        print(f"lanestep: building without the cache in {place!r}: {problem}", file=sys.stderr)
    try:
        temporary = tempfile.mkdtemp(prefix="lanestep-")
    except OSError:
        raise BuildError(f"cannot use the cache in {place}: {problem}; set LANESTEP_CACHE") from None
    atexit.register(shutil.rmtree, temporary, ignore_errors=True)
    return Path(temporary)


def _problem_with(folder: Path) -> str | None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status, disk = folder.lstat(), os.statvfs(folder)
        if status.st_uid != os.getuid() or folder.is_symlink():
            return "it is not this user's own folder"
        if status.st_mode & 0o077:
            folder.chmod(0o700)
    except OSError as error:
        return error.strerror
    if not os.access(folder, os.W_OK | os.X_OK):
        return "it is read-only"
    if disk.f_flag & os.ST_NOEXEC:
        return "programs cannot run from its file system"
    if disk.f_blocks and disk.f_bavail * disk.f_frsize < _SMALLEST_FREE_SPACE:
        return "its disk is full"
    return None


class Entry:
    """A complete folder of the cache, safe from pruning for as long as this object lives."""

    def __init__(self, path: Path) -> None:
        self.path = path
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
        weakref.finalize(self, os.close, descriptor)
        with contextlib.suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(descriptor, fcntl.LOCK_SH)
        os.utime(path)  # Marks it as recently used, and fails if it was pruned while we waited.

    def derived(self, name: str, make: Callable[[], bytes]) -> bytes:
        """The contents of the file `name`, which `make` computes from this entry the first time."""
        try:
            return (self.path / name).read_bytes()
        except FileNotFoundError:
            contents = make()
            write_file(self.path / name, contents)
            return contents


def find(key: str) -> Entry | None:
    """The entry made under `key`, if it is still there."""
    try:
        return Entry(root() / key)
    except FileNotFoundError:
        return None


@contextlib.contextmanager
def workspace() -> Iterator[Path]:
    """An empty folder in which to make an entry. It is removed unless `publish` takes it."""
    folder = root() / f"unfinished-{os.urandom(8).hex()}"
    try:
        folder.mkdir(mode=0o700, parents=True)
        yield folder
    except OSError as error:
        raise BuildError(f"cannot write to the cache in {root()}: {error.strerror}") from None
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def publish(folder: Path, key: str) -> Entry:
    """Turns a workspace into the entry `key`. If another build was first, its equal entry stays."""
    try:
        folder.rename(root() / key)
    except OSError:
        if not (root() / key).is_dir():
            raise
    entry = Entry(root() / key)
    _prune_now_and_then()
    return entry


def obtain(key: str, make: Callable[[Path], object]) -> Entry:
    """The entry `key`; if there is none, `make` fills a folder that becomes it."""
    entry = find(key)
    if entry is None:
        with workspace() as folder:
            make(folder)
            entry = publish(folder, key)
    return entry


def write_file(path: Path, contents: bytes) -> None:
    """Stores a file that could be computed again: whole, or on a full disk not at all."""
    unfinished = path.with_name(f"unfinished-{os.urandom(8).hex()}")
    try:
        unfinished.write_bytes(contents)
        unfinished.rename(path)
    except OSError:
        unfinished.unlink(missing_ok=True)


def _prune_now_and_then() -> None:
    marker = root() / "pruned"
    if not marker.exists() or time.time() - marker.stat().st_mtime > _PRUNE_INTERVAL:
        marker.touch()
        prune(_size_limit())


def _size_limit() -> int:
    megabytes = os.environ.get("LANESTEP_CACHE_MB") or str(DEFAULT_MEGABYTES)
    if not megabytes.isdecimal():
        raise UsageError(f"LANESTEP_CACHE_MB must be a number of megabytes, not {megabytes!r}")
    return int(megabytes) << 20


def prune(limit: int) -> None:
    """Removes the least recently used entries that are not in use, until at most `limit` bytes are left."""
    items = []
    for path in root().iterdir():
        with contextlib.suppress(FileNotFoundError):  # Another build may be pruning too.
            size = sum(file.stat().st_size for file in (path, *path.rglob("*")))
            items.append((path.stat().st_mtime, size, path))
    total = sum(size for _, size, _ in items)
    for used, size, path in sorted(items):
        unfinished = path.name.startswith("unfinished-")
        unwanted = time.time() - used > _ABANDONED_AFTER if unfinished else total > limit
        if unwanted and _remove(path):
            total -= size


def _remove(path: Path) -> bool:
    try:
        if not path.is_dir():
            path.unlink()
            return True
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # Renamed first, so that no build ever finds half an entry.
            shutil.rmtree(path.rename(path.with_name(f"unfinished-{os.urandom(8).hex()}")))
        finally:
            os.close(descriptor)
    except OSError:
        return False
    return True
