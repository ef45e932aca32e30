"""The same as `medsyn evaluate`."""

import sys

from medsyn.cli import main

if __name__ == "__main__":
    main(["evaluate", *sys.argv[1:]])
