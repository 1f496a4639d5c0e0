import sys

from surprise_wrappers.cli import main

if __name__ == "__main__":
    sys.exit(main())
