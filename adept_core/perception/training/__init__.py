"""Making the perception weights from generated scenes."""
