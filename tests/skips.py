"""Marks for tests that need a program which lanestep can do without."""

import shutil

import pytest


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


needs_gdb = needs("gdb")
