#!/usr/bin/env bash
# The tutorial: each stage as a command of its own, with a line of what it wrote.
# Uses the synthetic demo corpus unless DATA_FOLDER holds train, dev and test as SPLIT.en and
# SPLIT.fr.
# usage: recipes/step-by-step.sh [DATA_FOLDER] [--out DIR] [--set KEY=VALUE]...

# shellcheck source=recipes/setup.sh
source "$(dirname "$0")/setup.sh"
read_arguments step-by-step "$@"
install

# Shows each command as it runs, and gives it those of the user's settings that concern it.
declare -A sections=(
  [download]='seed|data' [clean]=clean [align]='align|dictionary'
  [train]='seed|device|export|model|train' [translate]='device|search' [postprocess]=restore
  [evaluate]='evaluate|report'
)
nmt() {
  settings_for "${sections[$1]:-none}"
  set -- "$@" ${own[@]+"${own[@]}"}
  echo "  \$ nmt $*" >&2
  command nmt "$@"
}
step() { printf '\n%s\n' "$1" >&2; }
# usage: show LINE FILE...
show() { for file in "${@:2}"; do printf '  %-22s%s\n' "$file" "$(sed "$1!d;q" "$file")" >&2; done; }

step "1. Bring the corpus to plain files, a sentence a line."
nmt download "${data:-demo}" --langs en fr --out "$out/raw" ${options[@]+"${options[@]}"}
cd "$out"
show 5 raw/train.{en,fr}

step "2. Split words from punctuation, in a way that can be undone."
for file in {train,dev}.{en,fr} test.en; do
  nmt tokenize --lang "${file#*.}" "raw/$file" >"$file"
done
show 5 train.{en,fr}

step "3. Drop pairs that are empty, repeated, too long or unequal."
nmt clean --source train.en --target train.fr --out clean
text=(--source clean/source.txt --target clean/target.txt)

step "4. Choose the words that the model will know. So few leave many unknown."
words=$(printf '%s\n' "${sets[@]:-}" | sed -n 's/^--set=vocab.size=//p' | tail -n 1)
nmt vocab clean/source.txt --size "${words:-200}" >en.vocab
nmt vocab clean/target.txt --size "${words:-200}" >fr.vocab
show 1 {en,fr}.vocab

step "5. Link each word to its translation, and count the links into a dictionary."
# The aligner has no seed, and new links would mean a new model, so a rerun keeps the old ones.
wanted=$(cksum clean/*.txt; printf '%s\n' "${sets[@]:-}" | sed -En '/=(align|dictionary)\./p')
if [[ ! -f aligned/from || $(<aligned/from) != "$wanted" ]]; then
  nmt align "${text[@]}" --out aligned
  echo "$wanted" >aligned/from
fi
show 5 aligned/links.txt

step "6. Replace each unknown target word by a marker that points at its source."
nmt annotate "${text[@]}" --links aligned/links.txt --source-vocab en.vocab \
  --target-vocab fr.vocab --out annotated
show 5 annotated/{source,target}.txt

step "7. Store the pairs as ids, grouped by length."
nmt bucket --source annotated/source.txt --target annotated/target.txt \
  --links annotated/links.txt --dev dev.en dev.fr --langs en fr --out ids

step "8. Train. The same command carries on from its last checkpoint."
nmt train "$recipes/step-by-step.toml" --data ids --dictionary aligned/dictionary.tsv

step "9. Translate, stopping at the model's own output. Without --keep-markers, this does 10 too."
nmt translate raw/test.en --keep-markers --attention attention.txt >markers.txt
show 1 test.en markers.txt

step "10. Replace each marker by its source word's translation, or by the word itself."
nmt postprocess --source test.en --hypothesis markers.txt --attention attention.txt \
  --dictionary aligned/dictionary.tsv --source-vocab en.vocab >restored.txt
nmt detokenize --lang fr restored.txt >restored.fr
nmt detokenize --lang fr markers.txt >unrestored.fr
show 1 restored.fr raw/test.fr

step "11. Score both outputs, and see where they fail."
nmt evaluate --source raw/test.en --reference raw/test.fr --langs en fr --markers \
  --hypothesis restored=restored.fr --hypothesis unrestored=unrestored.fr \
  --train-source raw/train.en --source-vocab en.vocab --out "$PWD/report"
