"""Highlighted source, lexed only as far as it has been looked at."""

from collections.abc import Sequence

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, String, _TokenType

from lanestep_tui.drawing.spans import Line, Span

_INKS = (
    (Comment.Preproc, "keyword"),
    (Comment.PreprocFile, "string"),
    (Comment, "dim italic"),
    (Keyword.Type, "type"),
    (Keyword, "keyword"),
    (Name.Builtin, "accent"),
    (Name.Function, "accent bold"),
    (Number, "number"),
    (String, "string"),
)
_CHUNK = 64
_LONGEST_LEXED = 500


def _ink(token: _TokenType) -> str:
    return next((ink for kind, ink in _INKS if token[: len(kind)] == kind), "")


class Highlighted:
    """A file's lines. Each chunk is lexed alone, so a long file's end opens as quickly as its start."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = [line.expandtabs(4) for line in lines]
        self._chunks: dict[int, list[Line]] = {}

    def __getitem__(self, index: int) -> Line:
        chunk, place = divmod(index, _CHUNK)
        if len(self.lines[index]) > _LONGEST_LEXED:
            return [Span(self.lines[index])]
        if chunk not in self._chunks:
            self._chunks[chunk] = self._lex(chunk * _CHUNK)
        return self._chunks[chunk][place]

    def _lex(self, start: int) -> list[Line]:
        before = "\n".join(self.lines[:start])
        opened = before.rfind("/*")
        in_comment = (
            opened > before.rfind("*/") and "//" not in before[before.rfind("\n", 0, opened) + 1 : opened]
        )
        lines = [line if len(line) <= _LONGEST_LEXED else "" for line in self.lines[start : start + _CHUNK]]
        text = "\n".join(["/*" if in_comment else "", *lines, ""])
        lexed: list[Line] = [[]]
        for token, value in get_lexer_by_name("cuda", stripnl=False, ensurenl=False).get_tokens(text):
            ink = _ink(token)
            for number, piece in enumerate(value.split("\n")):
                if number:
                    lexed.append([])
                line = lexed[-1]
                if line and (line[-1].ink == ink or piece.isspace()):
                    line[-1] = Span(line[-1].text + piece, line[-1].ink)
                elif piece:
                    line.append(Span(piece, ink))
        return lexed[1:]
