import sys

from breakeven._bench.main import main

sys.exit(main())
