"""Training the placement network without reference placements."""
