#!/usr/bin/env bash
# Runs pytest from the root of the runfiles, which is where the tests' imports start.
exec python -B -m pytest -p no:cacheprovider --import-mode=importlib -p tests.support.fixtures \
  --basetemp="$TEST_TMPDIR/pytest" --tb=short --durations=3 -q ${TESTBRIDGE_TEST_ONLY:+-k "$TESTBRIDGE_TEST_ONLY"} "$@"
