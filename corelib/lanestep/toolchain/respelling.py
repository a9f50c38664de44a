"""Respells what nvcc accepts and clang does not, for a second try. Lines and columns keep their places."""

import re
from pathlib import Path

from lanestep.toolchain.paths import is_user_file

# Clang's messages quote the lines that they blame.
_SYMPTOM = re.compile(r"<< +<|>> +>|#\s*pragma\s+unroll")
_BLAMED_FILE = re.compile(r"(?m)^([^;\n]+?):\d+:\d+: (?:error|note): ")

_FORMS = re.compile(
    rb"""
    (?P<kept> //[^\n]* | /\*.*?\*/ | R"(?P<tag>\w*)\(.*?\)(?P=tag)" | "(?:[^"\\\n]|\\.)*"
      | '(?:[^'\\\n]|\\.)*' | operator\s*<< )
    | <<(?P<opening>[ \t]*)< (?P<shape>[^;]*?) >>(?P<closing>[ \t]*)> (?=\s*\()
    | \#[ \t]*pragma[ \t]+unroll\b (?:(?!/[/*])[^\r\n\\])*
    """,
    re.VERBOSE | re.DOTALL,
)


def respelled(messages: str, cwd: str) -> dict[str, bytes]:
    """New text for the files that a failed compilation blames, by the names that it gave them."""
    if not _SYMPTOM.search(messages):
        return {}
    paths = {name: Path(cwd, name) for name in set(_BLAMED_FILE.findall(messages))}
    old = {
        name: path.read_bytes() for name, path in paths.items() if path.is_file() and is_user_file(str(path))
    }
    return {name: new for name, text in old.items() if (new := _FORMS.sub(_for_clang, text)) != text}


def _for_clang(form: re.Match[bytes]) -> bytes:
    if form["kept"]:
        return form[0]
    if form["shape"] is not None:  # Editors that format C++ write a launch as `kernel << <1, 1 >> > ()`.
        return b"<<<" + form["opening"] + form["shape"] + form["closing"] + b">>>"
    # nvcc ignores a misplaced hint, or one whose count is no constant. No hint changes a result.
    return b" " * len(form[0])
