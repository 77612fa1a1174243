"""What the window shows, with no drawing: the playhead, the open clips, the library, and the worker."""
