"""Runs the test_*.py files beside this one, or the tests that are named, and ends with a count."""

import sys
import unittest
from pathlib import Path

loader = unittest.defaultTestLoader
suite = loader.loadTestsFromNames(sys.argv[1:]) if sys.argv[1:] else loader.discover(str(Path(__file__).parent))
result = unittest.TextTestRunner(sys.stdout, verbosity=2, warnings="ignore").run(suite)
failed = len({getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors})
print(f"{result.testsRun - failed} passed, {failed} failed")
sys.exit(failed > 0 or result.testsRun == 0)
