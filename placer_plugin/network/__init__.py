"""The placement network, and the loop in which it moves cells."""
