import pytest

from adept_core import InputError, Settings, load_settings
from adept_core.settings import Additions


def test_printed_settings_load_again(tmp_path):
    settings = Settings(seed=4, additions=Additions(solidity=False))
    (tmp_path / "s.toml").write_text(settings.to_toml(), encoding="utf-8-sig", newline="\r\n")
    assert load_settings(tmp_path / "s.toml") == settings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[motion]\nstop_rat = 1", "motion.stop_rat: no such field"),
        ("[sight]\ntint_sd = 0", "sight.tint_sd: Input should be greater"),
        ("[motion]\nstop_rate = nan", "motion.stop_rate"),
        ("seed = 1\nparticles = = 2", "line 2"),
        ("version = 2", "version"),
    ],
)
def test_a_mistake_is_reported_with_its_place(tmp_path, text, message):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(InputError, match=rf"s\.toml: .*{message}"):
        load_settings(tmp_path / "s.toml")
