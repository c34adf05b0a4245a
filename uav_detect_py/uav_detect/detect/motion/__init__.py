"""What moves against the background, whether the camera rests, sways or travels."""
