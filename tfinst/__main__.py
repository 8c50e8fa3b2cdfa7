import sys

from tfinst.cli import main

sys.exit(main())
