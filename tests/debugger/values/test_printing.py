import re

import pytest

import lanestep
from tests.debugger.values.stops import printed, stopped_at
from tests.support import SHOWCASE

# Each row is an expression and what `print` answers in lane 5. ADDRESS stands for any address.
ANSWERS = r"""
t                                       5
*mine * 2 + t                           10
tile[1][2]@3                            {484, 529, 576}
*mine@(t - 3)                           {2.5, 3}
scratch[t]                              5.5
sizeof scratch                          320
mine                                    (const float *) ADDRESS <input+20>
mine + 200                              (const float *) ADDRESS <input+820, out of bounds>
mine - input                            5
&tile[1]                                (int (*)[20]) ADDRESS <tile+80>
&second                                 (int *) ADDRESS <counts+4>
second                                  (int &) @ADDRESS: 2
particle.position                       {x = 5, y = 2, z = 3}
particle.charge * 2                     -10
particle.kind - 6                       -1
particle.weight                         1
particle.next && particle.next->tag     false
((Mass *)&particle)->mass               4
(Mass)particle                          {mass = 4}
diamond.tag                             8
word                                    "lane\n"
greeting                                ADDRESS "hello"
greeting[1]                             101 'e'
tiny                                    -5 '\373'
wrapped                                 4294967294
odd                                     true
huge >> 99                              10
huge * 3                                19014759003423441022450548080640
half_value                              1.25
half_value * 2                          2.5
packed                                  {1, 2, 3, 5}
packed.w + packed[t - 3]                8
pair[1]                                 -5
*(float4 *)input                        {x = 0, y = 0.5, z = 1, w = 1.5}
static_cast<uint8_t>(narrow) + 0        237
phase                                   physics::Phase::Liquid
phase == physics::Phase::Gas            false
access                                  (READ | RUN)
(Access)9                               (READ | unknown: 0x8)
ratio                                   -0.286764711
high - low                              7
limits                                  {low = -1, high = 6}
physics::table                          {10, 20, 30}
weights[t - 4] + managed_count          8.5
physics::gravity * physics::below       -29.25
Particle::axes                          3
threadIdx                               {x = 5, y = 0, z = 0}
blockDim.x * gridDim.x + warpSize       224
$_lane + 100 * $_thread                 205
$_lane_count                            64
$_dispatch_pos                          "(0,0,0)/0"
$_lane_workgroup_pos                    "[5,0,0]"
$_streq($_dispatch_pos, "(0,0,0)/0")    1
$_streq($_dispatch_pos, "(1,0,0)/0")    0
isnan(root) + isinf(1 / 0.0)            2
sqrt(t)                                 2.2360679774997898
sinf(1)                                 0.841470957
max(t, 2.5) + abs(tiny) + __popc(t)     12
(int)1e20                               2147483647
(unsigned)(ratio * 100)                 0
{int}local#4                            1
*(int *)local#8@3                       {4, 9, 16}
/x $exec                                0xffffffffffffffff
/x counts                               {0x5, 0x2, 0x3}
/x tiny                                 0xfb
/z narrow                               0xfded
/t t                                    101
/o 8                                    010
/c 65                                   65 'A'
/d wrapped                              -2
/u tiny                                 251
/x 1.0f                                 0x3f800000
*(char (*)[640])output                  ""
*output@160                             {0 <repeats 160 times>}
"""


def matches(answer, text):
    return re.fullmatch(re.escape(answer).replace("ADDRESS", "0x[0-9a-f]+"), text)


@pytest.mark.parametrize(("expression", "answer"), re.findall(r"(.+?)  +(.+)", ANSWERS))
def test_print(kernel, expression, answer):
    text = printed(kernel, expression)
    assert matches(answer, text), text


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("print mine[200]", "Cannot access memory at .*: offset 820 of input, which has 640 bytes"),
        ("print *mine@200", "offset 640 of input"),
        ("print particle.next->tag", "Cannot access memory at address 0x0"),
        ("print t / (t - 5)", "Division by zero"),
        ("print cuonts", 'No symbol "cuonts" in current context.  Did you mean "counts"'),
        ("print factorial(3)", "cannot call the program's functions"),
        ("print &t", r"register \$v"),
        ("print t +", "A syntax error"),
        ("print particle + 1", "not a number"),
        ("print ratio % 2", "Integer-only"),
        ("print/q t", "Undefined output format"),
        ("print " + "(" * 200 + "1" + ")" * 200, "at most 100"),
        ("set var t + 1 = 3", "not an lvalue"),
        ("break factorial if n = 1", "To compare, write =="),
        ('printf "%d %d", t', "takes 2 arguments, not 1"),
        ('printf "%n", t', "Unrecognized format"),
        ("x/4x 16", "Cannot access memory at address 0x10"),
        ("x/4x nowhere#16", "Address space nowhere"),
    ],
)
def test_mistakes_are_named(kernel, command, message):
    with pytest.raises(lanestep.LanestepError, match=message):
        kernel.execute(command)


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ("whatis ratio", "type = real\n"),
        ("whatis real", "type = float\n"),
        ("whatis narrow + tiny", "type = int\n"),
        ("whatis &tile", "type = int (*)[4][20]\n"),
        ("whatis scratch", "type = real [80]\n"),
        ("ptype Access", "type = enum Access {READ = 1, WRITE, RUN = 4}\n"),
        ("ptype &limits", "type = struct Limits {\n    int low;\n    int high;\n} *\n"),
        ("output/x t + 11", "0x10"),
        (r'printf "%d|%5.2f|%s|%c|%*d%%\n", 2.9, t, greeting, word[0], 3, t', "2| 5.00|hello|l|  5%\n"),
        ("x/5dw local#0x10", "ADDRESS <tile+16>:\t16\t25\t36\t49\nADDRESS <tile+32>:\t64\n"),
        ("x/2f input", "ADDRESS <input>:\t0\t0.5\n"),
        ("x/3xb word", "ADDRESS <word>:\t0x6c\t0x61\t0x6e\n"),
        ("x/s word", 'ADDRESS <word>:\t"lane\\n"\n'),
        (
            "info args",
            "input = ADDRESS <input>\noutput = ADDRESS <output>\nn = 160\nlimits = {low = -1, high = 6}\n",
        ),
    ],
)
def test_other_commands(kernel, command, answer):
    text = kernel.execute(command)
    assert matches(answer, text), text


def test_every_local_has_a_value(kernel):
    values = dict(line.split(" = ", 1) for line in kernel.execute("info locals").splitlines())
    assert len(values) == 29
    assert not any("error" in text for text in values.values())
    assert values["particle"] == (
        "{<Tag> = {tag = 5}, <Mass> = {mass = 4}, position = {x = 5, y = 2, z = 3}, kind = 5, charge = -5, "
        "{bits = 1065353216, weight = 1}, next = 0x0}"
    )


def test_names_and_members_complete(kernel):
    assert kernel.session.complete("print 1 + part") == ["print 1 + particle"]
    assert kernel.session.complete("lanes particle.next->ma") == ["lanes particle.next->mass"]


def test_values_change_in_one_lane_and_the_history_keeps_the_old_ones():
    with stopped_at("kernel") as debugger:
        assert debugger.execute("print counts") == "$1 = {5, 2, 3}\n"
        for assignment in (
            "t = 77",
            "second += 5",
            "particle.charge = -3",
            "half_value = 3",
            "$mark = t * 2",
        ):
            debugger.execute(f"set var {assignment}")
        assert printed(debugger, "tile[0][1]++") == "1"
        assert debugger["t"][4:7].tolist() == [4, 77, 6]
        assert debugger["counts"][4:6].tolist() == [[4, 2, 3], [5, 7, 3]]
        assert printed(debugger, "particle.charge + particle.kind + half_value + tile[0][1]") == "7"
        assert printed(debugger, "$1[1] + $mark + $") == "163"
        debugger.execute("set var n = 3")
        assert debugger["n"][4:7].tolist() == [160, 3, 160]
        assert "all lanes changed" in debugger.execute("set var input = input + 1")


def test_a_lambda_a_template_a_member_function_and_recursion():
    with stopped_at("lambda") as debugger:
        assert debugger.execute("info args") == "by = 5\n"
        assert "t = 5\n" in debugger.execute("info locals")
        assert printed(debugger, "t + counts[2]") == "8"
        debugger.execute("tbreak total")
        debugger.resume()
        assert (printed(debugger, "items[N - 1]"), debugger.execute("whatis T")) == ("3", "type = int\n")
        debugger.execute("tbreak energy")
        debugger.execute("goto block 0 thread 5")
        debugger.resume()
        assert debugger["tag + mass * axes + this->position.y"][3] == 17
        debugger.break_at("factorial", "n == 1")
        debugger.resume()
        debugger.execute("up 2")
        assert debugger.execute("info locals") == "doubled = 6\n"
        assert printed(debugger, "n * doubled + showcase::tile[0][3]") == "27"


def test_a_returned_struct_is_shown():
    with lanestep.debug(SHOWCASE) as debugger:
        assert printed(debugger, "physics::table[1] * 1.5") == "30"
        debugger.break_at("corner", "t == 9")
        debugger.resume()
        assert "Value returned is $2 = {x = 9, y = 2, z = 3}" in debugger.execute("finish")


def test_displays_show_where_they_are_in_scope():
    with stopped_at("kernel") as debugger:
        assert debugger.execute("display/x narrow") == "1: /x narrow = 0xfded\n"
        assert "1: /x narrow = 0xfded" in debugger.execute("next")
        debugger.break_at("factorial")
        assert "narrow" not in debugger.execute("continue")
        debugger.execute("undisplay 1")
        assert "no auto-display" in debugger.execute("info display")
