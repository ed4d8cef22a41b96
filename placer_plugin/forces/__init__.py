"""The kernels of one placement step. Each is a `body` for one net or node, and a thin threaded loop over it."""
