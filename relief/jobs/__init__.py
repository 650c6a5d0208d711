"""The refresh as a process: its lock, its progress and its uploads."""
