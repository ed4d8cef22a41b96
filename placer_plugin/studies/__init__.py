"""The experiments of the Loop-Freeze-Steer paper, on the looped core that places designs."""
