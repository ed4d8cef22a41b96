"""Adapting the network and its depth to a family of designs."""
