"""The vocabulary that the other packages share: cameras, cuboids, observations and beliefs."""
