import pytest


@pytest.fixture(params=["mi300x", "h100"])
def small_device(request, tmp_path):
    (tmp_path / "small.toml").write_text(f'extends = "{request.param}"\nunits = 2\nslots = 2')
    return tmp_path / "small.toml"
