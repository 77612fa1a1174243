"""Scenes as plain data, their simulation in PyBullet, and their rendering."""
