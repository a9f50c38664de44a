"""Names the bundled programs, and the device and options that each one needs."""

from dataclasses import dataclass
from pathlib import Path

from lanestep.errors import UsageError

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Demo:
    name: str
    summary: str
    hint: str  # what to try first
    file: str
    device: str
    vgprs: int | None = None

    @property
    def path(self) -> Path:
        return FOLDER / self.file

    def command_line(self) -> list[str]:
        """The arguments for `lanestep debug`, `run` or `check`. Options placed after them win."""
        vgprs = [] if self.vgprs is None else ["--vgprs", str(self.vgprs)]
        return [str(self.path), "--device", self.device, *vgprs]


def all_demos() -> list[Demo]:
    """The first is the default."""
    return [
        Demo(
            name="softmax",
            summary="A softmax that turns a few rows into NaN. Find the bug.",
            hint="Run to the last line of the kernel, and look at the shape of `weight` across the lanes.",
            file="softmax.hip",
            device="mi300x",
        ),
        Demo(
            name="resident",
            summary="2500 waves are launched and 2048 are listed. Where are the rest?",
            hint="Try `info threads`, then `catch workgroup` and `continue`.",
            file="resident.hip",
            device="vega64",
            vgprs=32,
        ),
        Demo(
            name="limits",
            summary="A unit holds 2560 threads. Why is a workgroup of 1280 refused?",
            hint="Read the notes on the refused launches, then try `info occupancy`.",
            file="limits.hip",
            device="vega64",
        ),
        Demo(
            name="clusters",
            summary="Workgroups of a cluster build one histogram in each other's shared memory.",
            hint="Wave ids read (cluster)/(workgroup)/wave. Try `info dispatches` and `print bins`.",
            file="clusters.cu",
            device="h100",
        ),
        Demo(
            name="tree",
            summary="A tree sum whose lanes poll for other workgroups: slow, but it ends.",
            hint="Try `continue`. Then compare `lanestep demo tree-stuck`.",
            file="tree.hip",
            device="rx6900xt",
        ),
        Demo(
            name="tree-stuck",
            summary="The same tree sum on a device too small for its grid: a deadlock.",
            hint="Try `continue`, and read who waits for whom.",
            file="tree.hip",
            device=str(FOLDER / "tiny.toml"),
        ),
    ]


def find_demo(name: str | None = None) -> Demo:
    demos = all_demos()
    for demo in demos:
        if name in (None, demo.name):
            return demo
    raise UsageError(f"unknown demo {name!r}; choose from {', '.join(demo.name for demo in demos)}")
