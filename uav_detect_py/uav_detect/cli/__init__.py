"""The uav-detect program, one file per command."""
