"""Text from files and programs, on its way to a terminal."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lanestep.text import printable, read_at_most, read_lines


@given(st.text(st.characters()))
def test_printable_text_holds_no_control(text):
    shown = printable(text)
    assert not any((ord(c) < 32 and c not in "\t\n") or 127 <= ord(c) < 160 for c in shown)
    assert printable(shown) == shown


def test_a_file_without_end_is_refused():
    with pytest.raises(OSError, match="larger than the limit of 1 KiB"):
        read_at_most("/dev/zero", 1024)


def test_lines_are_numbered_as_clang_does(tmp_path):
    (tmp_path / "a").write_bytes(b"\xef\xbb\xbfone\r\ntwo\x0c\xe9\rthree\n")
    assert read_lines(tmp_path / "a") == ["one", "two\x0c\ufffd", "three"]
