#!/usr/bin/env bash
# The best single model for Multi30k English-German: tokenized, lower-cased BLEU on test 2016.
# Downloads Multi30k unless DATA_FOLDER holds train, dev and test as SPLIT.en and SPLIT.de.
# usage: recipes/multi30k-best.sh [DATA_FOLDER] [--out DIR] [--set KEY=VALUE]...

# shellcheck source=recipes/setup.sh
source "$(dirname "$0")/setup.sh"
read_arguments multi30k-best "$@"
install

run_recipe multi30k-best "$out"
