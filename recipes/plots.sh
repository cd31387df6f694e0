#!/usr/bin/env bash
# Redraws every figure of the manual from the numbers in docs/results, and prints their tables.
# Their pages go to runs/plots.
# NAME=FOLDER first replaces docs/results/NAME with the summary of a finished run or report.
#
#   DOCS  another folder that holds results and figures
#
# usage: recipes/plots.sh [NAME=FOLDER]...

# shellcheck source=recipes/setup.sh
source "$(dirname "$0")/setup.sh"
[[ ${1:-} != -h && ${1:-} != --help ]] || usage
install

docs=${DOCS:-$checkout/docs}
declare -A figures=( # for each set of results: FIGURE_IN_ITS_REPORT:NAME_IN_THE_MANUAL
  [rare-words]="rarity:rarity"
  [phrase-based]="rarity:phrase-based-rarity length:phrase-based-length"
  [ablation]="length:ablation-length"
  [architectures]="gradients:gradients"
)
out=runs/plots

for argument; do
  name=${argument%%=*}
  if [[ $argument != ?*=* || ! ${figures[$name]:-} ]]; then
    echo "Error: $argument: write it as NAME=FOLDER, with one of ${!figures[*]}." >&2
    exit 1
  fi
  nmt plot "${argument#*=}" --summary --set 'report.formats=[]' --out "$out/$name" >/dev/null
  mkdir -p "$docs/results/$name"
  rm -f "$docs/results/$name"/{metrics,inspection,provenance}.json
  cp "$out/$name"/*.json "$docs/results/$name"
done

mkdir -p "$docs/figures"
for results in "$docs"/results/*/; do
  name=$(basename "$results")
  echo "$name"
  nmt plot "$results" --set 'report.formats=["png"]' --out "$out/$name"
  for figure in ${figures[$name]}; do
    cp "$out/$name/figures/${figure%:*}.png" "$docs/figures/${figure#*:}.png"
  done
done
