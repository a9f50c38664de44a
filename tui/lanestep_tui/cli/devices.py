"""`lanestep devices`: the built-in profiles, or every field of one."""

import json
from dataclasses import asdict

from lanestep.debugger.commands.tables import table
from lanestep.machine.profiles import DEFAULT_DEVICES, Profile, all_profiles, load_profile
from lanestep_tui.cli.options import Parser

HEADINGS = ("Name", "Target", "Wave", "Units", "Wave slots", "LDS", "Cluster", "Device")


def main(argv: list[str]) -> int:
    parser = Parser("devices", "Lists the simulated devices, or prints one as a TOML profile.")
    parser.add_argument("device", nargs="?", metavar="NAME", help="a profile's name or a TOML file")
    parser.add_argument("--json", action="store_true", help="print every field as JSON")
    options = parser.parse(argv)
    if options.device is not None:
        values = asdict(load_profile(options.device))
        print(json.dumps(values, indent=2) if options.json else _as_toml(values))
    elif options.json:
        print(json.dumps([asdict(profile) for profile in all_profiles()], indent=2))
    else:
        _print_table()
    return 0


def _as_toml(values: dict[str, object]) -> str:
    # TOML writes numbers and printable strings as JSON does.
    return "\n".join(f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in values.items())


def _row(profile: Profile) -> tuple[str, ...]:
    return (
        profile.name,
        profile.target,
        str(profile.wave_size),
        f"{profile.units} {profile.unit_name}s",
        f"{profile.units * profile.waves_per_unit}",
        f"{profile.lds_bytes >> 10} KiB",
        str(profile.max_cluster or "-"),
        profile.title,
    )


def _print_table() -> None:
    print(table(HEADINGS, [(False, _row(profile)) for profile in all_profiles()], marks=False))
    print(
        f"\nThe default is {DEFAULT_DEVICES['hip']} for HIP and {DEFAULT_DEVICES['cuda']} for CUDA; "
        "choose with --device NAME.\n`lanestep devices NAME > my.toml` starts a profile of your own."
    )
