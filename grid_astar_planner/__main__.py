"""`python -m grid_astar_planner COMMAND`."""

import sys

from grid_astar_planner.cli.main import main

sys.exit(main())
