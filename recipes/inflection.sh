#!/usr/bin/env bash
# Morphological inflection, scored by word and symbol error rate.
# DATA_FOLDER holds train.tsv, dev.tsv and test.tsv: lemma, form and tags, as in the
# CoNLL-SIGMORPHON 2018 task. MEMBERS=5 also trains an ensemble of five.
# usage: [MEMBERS=N] recipes/inflection.sh DATA_FOLDER [--out DIR] [--set KEY=VALUE]...

# shellcheck source=recipes/setup.sh
source "$(dirname "$0")/setup.sh"
read_arguments inflection "$@"
install

run_ensemble inflection
