"""The same as `medsyn train`."""

import sys

from medsyn.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
