"""The ADEPT Studio window."""
