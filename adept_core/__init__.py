"""Everything in ADEPT Studio that works without a window."""
