"""Run Coloquinte (`pip install coloquinte`) at its default effort.

Usage: python run_coloquinte.py AUX OUT.pl
"""

import sys

import coloquinte

if __name__ == "__main__":
    circuit = coloquinte.Circuit.read_ispd(sys.argv[1])
    parameters = coloquinte.ColoquinteParameters(3, 1)  # effort and seed
    circuit.place_global(parameters)
    circuit.place_detailed(parameters)
    circuit.write_placement(sys.argv[2])
