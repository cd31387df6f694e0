#!/usr/bin/env bash
# Installs the toolkit and its test tools, then runs ruff, shellcheck, mypy and pytest.
# Tests on real text run when NMT_CORPORA names a folder of corpora; see docs/architecture.md.
# usage: recipes/test.sh [PYTEST_ARGUMENT]...

# shellcheck source=recipes/setup.sh
source "$(dirname "$0")/setup.sh"
install "[test]"

cd "$checkout"
ruff check .
ruff format --check .
shellcheck --external-sources recipes/*.sh .ci/run
mypy
pytest --numprocesses auto --maxprocesses 8 --dist loadfile "$@"
