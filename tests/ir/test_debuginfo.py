import pytest

from lanestep.ir.debuginfo import DebugInfo
from lanestep.ir.metadata import Node
from lanestep.ir.names import Constant, Names
from lanestep.ir.reader import Module
from lanestep.toolchain.build import Purpose, build
from lanestep.toolchain.source import Target
from tests.support import SHOWCASE


@pytest.fixture(scope="module")
def info():
    built = build([SHOWCASE], Target("gfx942", 64), host=False, purpose=Purpose.DEBUG)
    return DebugInfo(Module(built.units[0].ir(optimised=False)))


def variable(info, name):
    found = map(info.variable, info.numbers_of("DILocalVariable", "DIGlobalVariable"))
    return next(each for each in found if each.name == name and each.file == str(SHOWCASE))


def test_strings_may_hold_punctuation_and_escapes():
    node = Node(r'distinct !DIFile(filename: "a, b: (c)\22\C3\A9\\", directory: "/x", size: 8, scope: null)')
    assert (node.kind, node.text("filename"), node.integer("size")) == ("DIFile", 'a, b: (c)"é\\', 8)
    assert (node.link("scope"), node.integer("offset")) == (None, 0)


@pytest.mark.parametrize(
    "declaration",
    ["const float *input", "int tile[4][20]", "int &second", "const int (&items)[3]", "physics::Phase phase"],
)
def test_types_are_spelled_as_declared(info, declaration):
    name = declaration.split()[-1].strip("*&(").split(")")[0].split("[")[0]
    assert info.type(variable(info, name).type).declare(name) == declaration


def test_members_have_their_places(info):
    particle = info.type(variable(info, "particle").type)
    assert [step.offset for step in particle.path_to("mass")] == [8, 0]
    (charge,) = particle.path_to("charge")
    assert (charge.offset, charge.bit_offset, charge.bit_size) == (28, 3, 5)
    assert particle.path_to("next")[0].type.target is particle


def test_code_inlined_from_a_header_belongs_to_the_users_line(info):
    inlined = [each for each in info.numbers_of("DILocation") if info.location(each).file != str(SHOWCASE)]
    lines = {location.line for location in map(info.user_location, inlined) if location}
    source = SHOWCASE.read_text().split("\n")
    assert any("std::min" in source[line - 1] for line in lines)


def test_functions_are_named_with_their_scopes(info):
    names = {info.subprogram(number).qualified_name for number in info.numbers_of("DISubprogram")}
    assert {"Particle::energy", "total<int, 3>", "showcase::{lambda}::operator()"} <= names


def test_names_are_looked_up_from_a_scope(info):
    names, inside = Names(info), variable(info, "sum").scope
    assert names.find(["N"], inside).data == bytes([3, 0, 0, 0])
    assert names.find(["N"], None) is None
    assert isinstance(names.find(["physics", "Phase", "Gas"], None), Constant)
    assert names.find(["Gas"], None) is None
    assert names.find(["tile"], inside) is None
    assert names.find(["showcase", "tile"], inside) == variable(info, "tile")
