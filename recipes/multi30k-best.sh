#!/usr/bin/env bash
# The best single model for Multi30k English-German: tokenized, lower-cased BLEU on test 2016.
# It trains in two rounds, the second with more dropout; the first is kept in OUT/first.
# Downloads Multi30k unless DATA_FOLDER holds train, dev and test as SPLIT.en and SPLIT.de.
# usage: recipes/multi30k-best.sh [DATA_FOLDER] [--out DIR] [--set KEY=VALUE]...

# shellcheck source=recipes/setup.sh
source "$(dirname "$0")/setup.sh"
read_arguments multi30k-best "$@"
install

run_recipe multi30k-best "$out/first" --until train
[[ -d $out/first/model ]] || exit 0 # stopped early by --until
run_recipe multi30k-best "$out" --set "train.init_from=$out/first/model" --set model.dropout=0.45 \
  --set=train.{consistency=3,learning_rate=0.002,decay_after=6}
