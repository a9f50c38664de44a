import pytest

import lanestep
from lanestep.debugger.values.shape import Kind
from tests.debugger.values.stops import printed, stopped_at


@pytest.mark.parametrize(
    ("expression", "heading"),
    [
        ("n", "n = 160 in all lanes"),
        ("limits", "limits = {low = -1, high = 6} in all lanes"),
        ("narrow", "narrow: 65000 + lane"),
        ("mine", "mine: consecutive"),
        ("&tile[0][2 * t]", "&tile[0][2 * t]: stride 2"),
        ("t == 9", "t == 9: true in lane 9"),
        ("t - 1u", "t - 1u: -1 + lane, wrapped in lane 0"),
        ("root", "root: 0 to 7.937, 1 NaN  ▁▂!▃"),
    ],
)
def test_lanes_gives_the_shape(kernel, expression, heading):
    assert kernel.execute(f"lanes {expression}").startswith(heading)


def test_lanes_that_fail_do_not_hide_the_others(kernel):
    *_, last_row, _, reason = kernel.execute("lanes mine[100]").splitlines()
    assert last_row.split() == ["56:", "78", "78.5", "79", "79.5", "-", "-", "-", "-"]
    assert reason.startswith("Lane 60: Cannot access memory")


@pytest.mark.parametrize("device", ["mi300x", "h100"])
def test_divergent_lanes_have_their_own_variables(device):
    with stopped_at("branch", device) as debugger:
        assert debugger["t"][:4].tolist() == [None, 1001, None, 1003]
        assert debugger.execute("lanes i").splitlines()[1].split()[:4] == ["0:", "(0)", "1", "(2)"]
        assert [item.thread[0] for item in debugger.where("t == 4 || t == 1003")] == [3, 4, 4]
        debugger.execute("lane 4")
        assert printed(debugger, "t") == "4"


def test_a_search_covers_every_wave_and_outer_frames():
    with stopped_at("template") as debugger:
        assert "2 of 160 lanes match, in 2 waves." in debugger.execute("lanes where isnan(root)")
        debugger.execute("lanes goto")
        assert "(1,0,0)[70,0,0]" in debugger.execute("lanes goto")
        with pytest.raises(lanestep.LanestepError, match="no hit 3"):
            debugger.execute("lanes goto")
        assert len(debugger.where('$_streq($_dispatch_pos, "(1,0,0)/1") && $_lane_count == 16')) == 16
        with pytest.raises(lanestep.LanestepError, match='No symbol "missing"'):
            debugger.execute("lanes where missing")


def test_a_variable_is_not_searched_before_its_declaration(kernel):
    with pytest.raises(lanestep.LanestepError, match="result"):
        kernel.where("result == 0")


def test_the_tree_opens_into_expressions_that_print_accepts(kernel):
    roots = {node.name: node for node in kernel.session.views.variables()}
    assert [roots[name].role for name in ("n", "t", "tile", "scratch")] == [
        "argument",
        "local",
        "shared",
        "shared",
    ]
    assert (roots["t"].shape.kind, roots["t"].ready, roots["result"].ready) == (Kind.RAMP, True, False)
    assert (roots["mine"].note, roots["mine"].child_count, roots["root"].shape.nans) == (
        "input+20",
        155,
        (5,),
    )
    assert roots["tiny"].lane_texts()[:3] == ["0", "-1", "-2"]
    nodes = list(roots.values())
    for node in nodes:
        assert node.text == kernel.session.evaluator.node(node.expression).text or node.name == "<anonymous>"
        nodes += node.children(0, 8) if not node.name.startswith("_vptr") else []
    assert "particle.position.y" in [node.expression for node in nodes]


def test_memory_objects_have_likely_types(kernel):
    objects = {each.name: each for each in kernel.session.views.memory_objects()}
    assert set(objects) == {
        "tile",
        "scratch",
        "input",
        "output",
        "weights",
        "physics::table",
        "managed_count",
    }
    tile, source = objects["tile"], objects["input"]
    assert (tile.kind, tile.element.name, tile.columns, tile.read(78, 9).tolist()) == (
        "shared",
        "int",
        20,
        [6084, 6241],
    )
    assert (source.element.name, source.count, source.origin[:13]) == ("float", 160, "showcase.hip:")
    assert printed(kernel, source.expression(3)) == "1.5"
