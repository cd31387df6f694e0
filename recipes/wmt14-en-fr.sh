#!/usr/bin/env bash
# Luong, Sutskever et al. 2015: a deep LSTM with PosUnk, on WMT14 English-French.
# These are the paper's full settings, which need a GPU.
# Downloads WMT14 unless DATA_FOLDER holds train with newstest2013 and newstest2014, or with dev
# and test, as SPLIT.en and SPLIT.fr.
# usage: recipes/wmt14-en-fr.sh [DATA_FOLDER] [--out DIR] [--set KEY=VALUE]...

# shellcheck source=recipes/setup.sh
source "$(dirname "$0")/setup.sh"
read_arguments wmt14-en-fr "$@"
install

run_wmt14 wmt14-en-fr
