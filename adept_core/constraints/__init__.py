"""Learning to see from a law in place of labels (Ren, Stewart, Song, Kuleshov and Ermon, 2018)."""
