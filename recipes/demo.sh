#!/usr/bin/env bash
# Installs the toolkit and runs every stage on a small synthetic English-French corpus.
# usage: recipes/demo.sh [DATA_FOLDER] [--out DIR] [--set KEY=VALUE]...

# shellcheck source=recipes/setup.sh
source "$(dirname "$0")/setup.sh"
read_arguments demo "$@"
install

summary=$(run_recipe demo "$out")
[[ -n $summary ]] || exit 0 # stopped early by --until

corpus=${data:-the synthetic demo corpus}
echo
echo "Test sentences from $corpus, before and after restoring unknown words:"
paste "$out/download/test.en" "$out"/postprocess/{unrestored,restored}.txt |
  awk -F '\t' '$2 != $3 && length($1) < 80 && shown++ < 4 {
    printf "\n  source      %s\n  unrestored  %s\n  restored    %s\n", $1, $2, $3
  }'
echo
echo "Scores on $corpus:"
echo "$summary"
