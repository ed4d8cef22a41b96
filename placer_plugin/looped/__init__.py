"""A looped graph network, its Loop-Freeze-Steer controller, the six schemes, and depth by size.

Nothing here knows about placement.
"""
