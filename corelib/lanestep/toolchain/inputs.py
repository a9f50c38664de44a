"""What a compilation read, and what it would read instead if that file came to exist."""

import hashlib
import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from lanestep.toolchain import cache
from lanestep.toolchain.paths import is_user_file

# Header names as a tree of their path components.
NameTree = dict[str, "NameTree"]

_PROBED_HEADER = re.compile(rb'__has_include(?:_next)?\s*\(\s*[<"]([^>"\n]+)')
_CLOCK_MACRO = re.compile(rb"\b__(?:DATE|TIME|TIMESTAMP)__\b")


class Inputs(NamedTuple):
    """Everything outside the command line that decides a compilation's result. It is stored as JSON."""

    user_files: list[str]
    library_files: list[str]
    directories: list[str]  # where an #include may look
    names: NameTree  # what it may look for

    def fingerprint(self) -> str:
        """A hash of their state now. Users' files count by content; installed ones by their stamp."""
        contents = [(path, file_digest(path)) for path in self.user_files]
        return cache.digest(contents, [cache.stamp(path) for path in self.library_files], self._candidates())

    def _candidates(self) -> list[str]:
        """Every existing file that one of the #includes could mean."""
        present: list[str] = []
        for directory in self.directories:
            _find_names(directory, self.names, present)
        return present

    def settled_before(self, start_ns: int) -> bool:
        """Whether a compilation begun then read what is there now, and would give the same result again."""
        stamps = [cache.stamp(path) for path in self.user_files + self.library_files]
        stamps += filter(None, map(cache.stamp, filter(os.path.isfile, self._candidates())))
        if any(stamp is None or stamp[2] > start_ns for stamp in stamps):
            return False
        return not any(_CLOCK_MACRO.search(_contents(path)) for path in self.user_files)


def collect_inputs(files: Iterable[str], listed: Iterable[str], search_path: Iterable[str]) -> Inputs:
    """The inputs of a compilation that read `files` (absolute), which clang spelled as in `listed`."""
    files = list(dict.fromkeys(files))
    user_files = [path for path in files if is_user_file(path)]
    # A quoted #include looks beside the including file first.
    directories = list(dict.fromkeys([*search_path, *map(os.path.dirname, user_files)]))
    spellings = [
        path[len(directory) + 1 :]
        for directory in directories
        for path in files
        if path.startswith(directory + "/")
    ]
    spellings += [
        os.fsdecode(name) for path in user_files for name in _PROBED_HEADER.findall(_contents(path))
    ]
    spellings += [name for name in listed if not os.path.isabs(name)]
    names: NameTree = {}
    for spelling in spellings:
        branch = names
        for component in filter(None, spelling.split("/")):
            branch = branch.setdefault(component, {})
    return Inputs(user_files, [path for path in files if not is_user_file(path)], directories, names)


def _find_names(directory: str, names: NameTree, present: list[str]) -> None:
    try:
        listed = {".", "..", *os.listdir(directory)}
    except OSError:
        return
    for name in sorted(listed & names.keys()):
        if names[name]:
            _find_names(f"{directory}/{name}", names[name], present)
        else:
            present.append(f"{directory}/{name}")


def _contents(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""


def contents_digest(contents: bytes) -> str:
    """The hash by which a user's file is known."""
    return hashlib.blake2b(contents, digest_size=16).hexdigest()


def file_digest(path: str) -> str | None:
    """The hash of a file's contents; None if it is gone."""
    return contents_digest(_contents(path)) if os.path.exists(path) else None


def for_make(path: str) -> str:
    """A path as one word of a Makefile."""
    return re.sub(r"[ #]", r"\\\g<0>", path).replace("$", "$$")


def dependency_rule(targets: Iterable[str], prerequisites: Iterable[str]) -> bytes:
    """A Makefile rule without a recipe. The targets are already words of a Makefile."""
    return os.fsencode(" \\\n  ".join([" ".join(targets) + ":", *map(for_make, prerequisites)]) + "\n")


def read_dependency_file(rule: bytes, given: Iterable[str]) -> list[str]:
    """The prerequisites in the one Makefile rule that clang wrote, when it was `given` these paths."""
    prerequisites = os.fsdecode(rule).partition(":")[2].replace("\\\n", " ").removesuffix("\n")
    words = re.findall(r"(?:\\ |[^ ])+", prerequisites)
    # Clang lists a backslash as a slash, and leaves out a leading `./`.
    starts = {re.sub(r"^(\./+)+|/+$", "", start) for path in given for start in (path, os.path.dirname(path))}
    altered = sorted((start for start in starts if "\\" in start), key=len, reverse=True)
    return [_restored(re.sub(r"\\([ #])|\$(\$)", r"\1\2", word), altered) for word in words]


def _restored(listed: str, starts: Iterable[str]) -> str:
    start = next((each for each in starts if f"{listed}/".startswith(each.replace("\\", "/") + "/")), "")
    return start + listed[len(start) :]
