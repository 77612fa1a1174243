"""From observations to beliefs and surprise: extended physics in a particle filter."""
