"""Which tiles and crops to look at. Nothing here changes a score."""
