"""The `hone` command."""

import os
import sys

from hone._results import PROGRAM


def main() -> None:
    os.execv(PROGRAM, ["hone", *sys.argv[1:]])


if __name__ == "__main__":
    main()
