"""`lanestep demo`: a bundled program, in the debugger."""

from lanestep.demos.registry import all_demos, find_demo
from lanestep_tui.cli import debug


def main(argv: list[str]) -> int:
    if argv[:1] in (["-h"], ["--help"], ["--list"], ["list"]):
        print(_usage())
        return 0
    name, options = (argv[0], argv[1:]) if argv and not argv[0].startswith("-") else (None, argv)
    demo = find_demo(name)
    return debug.main([*demo.command_line(), *options], greeting=f"{demo.summary}\n{demo.hint}")


def _usage() -> str:
    demos = "".join(f"  {demo.name:<12}{demo.summary}\n" for demo in all_demos())
    return (
        "usage: lanestep demo [NAME] [OPTIONS]\n\n"
        "Opens a bundled program in the debugger. The options are those of `lanestep debug`.\n\n"
        f"demos (the first is the default):\n{demos}".rstrip()
    )
