"""main.py MODULE.CHECK ROUNDS: runs a check in the current folder. $SEED and $ROUNDS ask for other rounds."""

import importlib
import os
import random
import sys

module, name = sys.argv[1].split(".")
check = getattr(importlib.import_module(module), name)
for number in range(int(os.environ.get("ROUNDS", sys.argv[2]))):
    check(random.Random(f"{os.environ.get('SEED', 1)} {number}"))
