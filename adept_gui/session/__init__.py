"""What participants see. It runs in a process of its own, with no OpenGL, no torch and no model."""
