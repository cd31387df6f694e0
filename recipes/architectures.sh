#!/usr/bin/env bash
# Every preset and every cell on one corpus, at one size. Ends with a table of BLEU, parameters
# and speed, and the size of the gradient against distance for vanilla, GRU and LSTM cells.
# Downloads Multi30k unless DATA_FOLDER holds train, dev and test as SPLIT.en and SPLIT.de.
#
#   SIZE=gpu  states of 512, dropout, 10,000 words and 15 epochs
#
# usage: recipes/architectures.sh [DATA_FOLDER] [--out DIR] [--set KEY=VALUE]...

# shellcheck source=recipes/setup.sh
source "$(dirname "$0")/setup.sh"
read_arguments architectures "$@"
install

run_variants architectures vocab.size=10000 train.{epochs=15,learning_rate=0.001} \
  model.{embedding_size=256,hidden_size=512,dropout=0.3}
