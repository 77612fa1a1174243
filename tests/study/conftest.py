import shutil

import pytest
from support import make_study, study_clips

from adept_core.study.folder import Study


@pytest.fixture(scope="session")
def _original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    return make_study(folder / "study", study_clips(folder / "clips", shapes=9)).folder


@pytest.fixture
def study(_original, tmp_path):
    """64 groups, in a folder that has been moved."""
    return Study.open(shutil.copytree(_original, tmp_path / "étude 研究"))
