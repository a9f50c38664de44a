"""The screen's pages are true, and what is generated in them is current."""

import asyncio
import re
import textwrap

import pytest

from lanestep.demos.registry import FOLDER
from lanestep_tui.actions import Actions
from tests.screen.driving import MEDIUM, SMALL, TOUR, WIDE, asynchronous, debugging, demo_arguments
from tests.screen.keys_page import keys_page
from tests.support import DOCS, examples

AT_THE_BUG = '/ "share =" enter b c 2 end up up up up x'
#: Each image's size, and the keys that lead to it in the default demo.
IMAGES = {
    "screen": (WIDE, f"{AT_THE_BUG} enter"),
    "memory": (MEDIUM, f'T {AT_THE_BUG} home m enter r "120" enter'),
    "small": (SMALL, AT_THE_BUG),
}


def test_the_keys_page_is_current(updating):
    if updating:
        (DOCS / "keys.md").write_text(keys_page(Actions), encoding="utf-8")
    assert (DOCS / "keys.md").read_text(encoding="utf-8") == keys_page(Actions)


@pytest.mark.parametrize("size", [SMALL, WIDE])
@asynchronous
async def test_the_tutorial_shows_what_it_says(size, monkeypatch):
    monkeypatch.chdir(FOLDER)
    page = (DOCS / "tutorial.md").read_text(encoding="utf-8")
    steps = re.findall(r"^\| `(.+?)` \| .+ \| `(.+)` \|$", page, re.MULTILINE)
    assert len(steps) == page.count("\n| `")
    async with debugging(demo_arguments(None), size) as user:
        for keys, seen in steps:
            await user.press(keys)
            assert " ".join(seen.split()) in " ".join(user.text.split()), f"after {keys}:\n{user.text}"


@asynchronous
async def test_the_example_pane_works():
    (example,) = examples("screen.md", "python")
    names = {}
    exec(textwrap.dedent(example), names)
    async with debugging(TOUR) as user:
        user.bench.overlay = names["FilesPane"](user.bench)
        await user.press("enter")
        assert len(user.bench.overlay) == 2
        assert "Something for every pane" in user.transcript


@pytest.mark.parametrize("name", IMAGES)
@asynchronous
async def test_each_image_exists(name, updating, monkeypatch):
    image = DOCS / "images" / f"{name}.png"
    if updating:
        renderer = pytest.importorskip("resvg_py")
        monkeypatch.chdir(FOLDER)
        size, keys = IMAGES[name]
        async with debugging(demo_arguments(None), size) as user:
            await user.press(keys)
            await asyncio.sleep(0.2)
            svg = user.app.export_screenshot().replace("Fira Code", "DejaVu Sans Mono")
        image.write_bytes(bytes(renderer.svg_to_bytes(svg_string=svg)))
    assert image.read_bytes().startswith(b"\x89PNG")
