#!/usr/bin/env bash
# English-German image captions, from raw text to a report on test 2016.
# Downloads Multi30k unless DATA_FOLDER holds train, dev and test as SPLIT.en and SPLIT.de.
# usage: recipes/multi30k.sh [DATA_FOLDER] [--out DIR] [--set KEY=VALUE]...

# shellcheck source=recipes/setup.sh
source "$(dirname "$0")/setup.sh"
read_arguments multi30k "$@"
install

run_recipe multi30k "$out"
