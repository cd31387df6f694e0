#!/usr/bin/env bash
# From a translation memory to a filled catalogue. Trains a model on the memory, then translates
# what the catalogue lacks with both, and lists the translations that most need a reviewer.
# MEMORY is a TMX, XLIFF or PO file, or a folder of them. CATALOGUE is PO, XLIFF, HTML or Markdown.
# usage: recipes/localization.sh MEMORY CATALOGUE --langs SRC TGT [--out DIR] [--set KEY=VALUE]...

# shellcheck source=recipes/setup.sh
source "$(dirname "$0")/setup.sh"
[[ " $* " != *" -h "* && " $* " != *" --help "* ]] || usage
if [[ $# -lt 2 || ! -f $2 ]]; then
  echo "Error: give a memory, and then the file of a catalogue. See $0 --help." >&2
  exit 1
fi
catalogue=$2
read_arguments localization "$1" "${@:3}"
install

nmt run --corpus "$data" --out "$out" ${sets[@]+"${sets[@]}"} ${options[@]+"${options[@]}"}

# The languages may name a regional variant, of which a memory may hold several.
for i in "${!options[@]}"; do
  [[ ${options[i]} != --langs ]] || sets+=("--set=langs=['${options[i + 1]}', '${options[i + 2]}']")
done
filled=$out/$(basename "$catalogue")
settings_for 'device|search|restore|langs|data.columns'
nmt translate "$catalogue" --out "$filled" --model "$out/model" --memory "$data" \
  --confidence "$out/confidence.txt" ${own[@]+"${own[@]}"}

echo
echo "Filled: $filled"
echo "Review these first; $out/confidence.txt has them all:"
sort -n "$out/confidence.txt" | sed -n 1,10p
