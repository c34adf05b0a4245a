"""Many detectors, trackers and recordings, crossed and compared."""
