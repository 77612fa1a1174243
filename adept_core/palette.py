"""Colours for plots and overlays: Okabe and Ito's, which colour-blind readers can tell apart."""

ORANGE, SKY, GREEN, YELLOW, BLUE, VERMILION, PINK = (
    "#e69f00",
    "#56b4e9",
    "#009e73",
    "#f0e442",
    "#0072b2",
    "#d55e00",
    "#cc79a7",
)
SERIES = (BLUE, VERMILION, GREEN, ORANGE, PINK, SKY, "#555555")
SURPRISE, COMPARED, NLL = VERMILION, BLUE, "#8a8f98"
