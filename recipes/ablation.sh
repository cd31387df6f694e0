#!/usr/bin/env bash
# Luong's ladder: from a plain LSTM to attention, unknown replacement and an ensemble, a step at a
# time. Ends with one table, and BLEU by length with and without attention.
# Downloads Multi30k unless DATA_FOLDER holds train, dev and test as SPLIT.en and SPLIT.de.
#
#   SIZE=gpu  two layers of 512, 10,000 words and 20 epochs
#
# usage: recipes/ablation.sh [DATA_FOLDER] [--out DIR] [--set KEY=VALUE]...

# shellcheck source=recipes/setup.sh
source "$(dirname "$0")/setup.sh"
read_arguments ablation "$@"
install

run_variants ablation vocab.size=10000 train.{epochs=20,learning_rate=0.001} \
  model.{embedding_size=512,hidden_size=512,layers=2}
