import sys

from dragoman_export.cli import main

sys.exit(main())
