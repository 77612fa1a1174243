"""Video files, frame folders and data sets in; frames with timestamps out."""
