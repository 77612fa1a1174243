"""Scenes as plain data, their simulation in PyBullet, and their rendering."""

from importlib.util import find_spec

from adept_core.errors import InputError


def require_simulator() -> None:
    """Call before importing this package's modules: what they need is an optional extra."""
    if not all(map(find_spec, ("pybullet", "simpleeval", "trimesh"))):
        raise InputError('Making scenes needs PyBullet. In the project\'s folder, run: pip install ".[stimuli]"')
