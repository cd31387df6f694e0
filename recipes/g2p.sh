#!/usr/bin/env bash
# Spelling to pronunciation, scored by word and symbol error rate.
# DATA_FOLDER holds train.tsv, dev.tsv and test.tsv: a word, a tab, and phonemes between spaces,
# as in the SIGMORPHON 2021 task. MEMBERS=5 also trains an ensemble of five.
# usage: [MEMBERS=N] recipes/g2p.sh DATA_FOLDER [--out DIR] [--set KEY=VALUE]...

# shellcheck source=recipes/setup.sh
source "$(dirname "$0")/setup.sh"
read_arguments g2p "$@"
install

run_ensemble g2p
