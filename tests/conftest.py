import os
import shutil
import tempfile
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

# Set before anything is imported, so that no test touches the user's own cache or settings.
_HOME = Path(tempfile.mkdtemp(prefix="adept-tests-"))
# Parallel test processes share compiled kernels, and nothing else.
(_HOME / "cache").mkdir()
_KERNELS = Path(os.environ.setdefault("ADEPT_TEST_KERNELS", str(_HOME / "kernels")))
_KERNELS.mkdir(exist_ok=True)
(_HOME / "cache" / "kernels").symlink_to(_KERNELS)
os.environ.update(
    ADEPT_CACHE=str(_HOME / "cache"),
    XDG_CONFIG_HOME=str(_HOME / "config"),
    XDG_DATA_HOME=str(_HOME / "data"),
    OMP_NUM_THREADS="1",
)
os.environ.pop("QT_QPA_PLATFORM", None)  # offscreen has no OpenGL
# Optimisers load Triton, whose LLVM crashes if Mesa's is there first. Only tests train and draw in one process.
if find_spec("triton"):
    import_module("triton")
settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


def pytest_unconfigure():
    shutil.rmtree(_HOME, ignore_errors=True)


@pytest.fixture(autouse=True)
def _clean_slate():
    for folder in ("cache/analyses", "config", "data"):
        shutil.rmtree(_HOME / folder, ignore_errors=True)


@pytest.fixture(scope="session")
def surprise_clip():
    from adept_core.files import RESOURCES

    return RESOURCES / "demo" / "vanish-surprise.mp4"


@pytest.fixture(scope="session")
def control_clip(surprise_clip):
    return surprise_clip.with_name("vanish-control.mp4")


@pytest.fixture(scope="session")
def surprise(surprise_clip):
    from adept_core import analyze

    return analyze(surprise_clip, use_cache=False)


@pytest.fixture(scope="session")
def short_clip(control_clip, tmp_path_factory):
    """One second in which two objects slide towards a screen."""
    from support import excerpt

    return excerpt(control_clip, 25, 50, tmp_path_factory.mktemp("short") / "short.mp4")
