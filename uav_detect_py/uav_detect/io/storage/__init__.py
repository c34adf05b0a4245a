"""The files that bags are stored in, whole or cut short by a crash."""
