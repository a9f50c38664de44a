from lanestep.machine.profiles import all_profiles, load_profile


def test_devices_lists_every_profile_within_80_columns(answer):
    lines = answer("devices").splitlines()
    assert [line.split()[0] for line in lines[1:13]] == [profile.name for profile in all_profiles()]
    assert max(map(len, lines)) <= 80


def test_a_printed_profile_loads_as_the_same_device(answer, tmp_path):
    for profile in all_profiles():
        (tmp_path / "my.toml").write_text(answer("devices", profile.name))
        assert load_profile(tmp_path / "my.toml") == profile
