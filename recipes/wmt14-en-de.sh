#!/usr/bin/env bash
# Luong, Pham and Manning 2015: local-p attention with unknown replacement, on WMT14 English-German.
# These are the paper's full settings, which need a GPU.
# Downloads WMT14 unless DATA_FOLDER holds train with newstest2013 and newstest2014, or with dev
# and test, as SPLIT.en and SPLIT.de.
# usage: recipes/wmt14-en-de.sh [DATA_FOLDER] [--out DIR] [--set KEY=VALUE]...

# shellcheck source=recipes/setup.sh
source "$(dirname "$0")/setup.sh"
read_arguments wmt14-en-de "$@"
install

run_wmt14 wmt14-en-de
