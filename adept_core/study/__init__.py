"""Participant studies: designs, the ratings store, exchange, and human statistics."""
