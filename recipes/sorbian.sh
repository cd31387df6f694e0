#!/usr/bin/env bash
# German to Upper Sorbian (WMT20, 60,000 pairs) in two hours, with sizes chosen for that time.
# DATA_FOLDER holds train, dev and test as SPLIT.de and SPLIT.hsb.
# usage: recipes/sorbian.sh DATA_FOLDER [--out DIR] [--minutes N] [--set KEY=VALUE]...

# shellcheck source=recipes/setup.sh
source "$(dirname "$0")/setup.sh"
read_arguments sorbian "$@"
install

run_recipe sorbian "$out"
