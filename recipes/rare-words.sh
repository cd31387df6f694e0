#!/usr/bin/env bash
# What restoring unknown words gains: trains on English-French Europarl, tests on newstest2014,
# and compares the ways of finding a marker's source word in OUT/comparison.
#
# Both are downloaded, unless DATA_FOLDER holds Europarl, with newstest2014.en and .fr either in
# it or in a folder wmt-news-en-fr beside it. If a folder wmt14-systems-en-fr is beside it too,
# with source.en, reference.fr and uedin-wmt14.fr, that system is drawn with ours in
# OUT/phrase-based.
#
#   SIZE=gpu     500,000 pairs, 30,000 words and a larger model
#   SCHEMES=all  instead, one model for each scheme and one with SentencePiece, in OUT/schemes
#
# usage: recipes/rare-words.sh [DATA_FOLDER] [--out DIR] [--set KEY=VALUE]...

# shellcheck source=recipes/setup.sh
source "$(dirname "$0")/setup.sh"
read_arguments rare-words "$@"
install

settings=(--set rare.scheme=posunk)
for news in ${data:+"$data/../wmt-news-en-fr" "$data"}; do
  if [[ $(find_text "$news/newstest2014.en") ]]; then
    settings+=(--set "data.test_from=$news/newstest2014")
  fi
done
if for_gpu; then
  settings+=(--set={data.max_pairs=500000,vocab.size=30000,train.epochs=4,train.batch_size=128})
  settings+=(--set=model.{embedding_size=512,hidden_size=512,layers=2,dropout=0.2})
elif [[ ${SCHEMES:-} == all ]]; then
  settings+=(--set data.max_pairs=30000)
fi

if [[ ${SCHEMES:-} == all ]]; then
  schemes=$out/schemes
  for scheme in posunk posall copyable noalign none; do
    # Every scheme starts from the same links: eflomal has no seed.
    if [[ $scheme != posunk && ! -d $schemes/$scheme ]]; then
      mkdir "$schemes/$scheme"
      cp -Rp "$schemes/posunk/align" "$schemes/$scheme"
    fi
    run_recipe rare-words "$schemes/$scheme" "${settings[@]}" --set "rare.scheme=$scheme"
  done
  run_recipe rare-words "$schemes/pieces" "${settings[@]}" --set tokenize.kind=sentencepiece
  [[ -f $schemes/pieces/report/metrics.json ]] || exit 0 # stopped early by --until
  nmt plot "$schemes"/{posunk,posall,copyable,noalign,none,pieces} --out "$schemes/comparison"
  exit
fi

run_recipe rare-words "$out" "${settings[@]}"
restored=$out/postprocess/restored.txt text=$out/download
[[ -f $restored ]] || exit 0 # stopped early by --until

# usage: translate OUTPUT [ARGUMENT]...
translate() {
  [[ $1 -nt $restored ]] && return
  mkdir -p "$(dirname "$1")"
  settings_for 'device|search|restore'
  nmt translate --model "$out/model" ${own[@]+"${own[@]}"} "${@:2}" >"$1.part"
  mv "$1.part" "$1"
}
scoring=(--langs en fr --set evaluate.tokenized=true --source-vocab "$out/model/source.vocab")
scoring+=(--train-source "$text/train.en" --train-target "$text/train.fr")

systems=(--hypothesis "markers=$out/postprocess/unrestored.txt")
for way in offset attention; do
  translate "$out/comparison/$way.fr" --set "restore.locate=$way" "$text/test.en"
  systems+=(--hypothesis "$way=$out/comparison/$way.fr")
done
nmt evaluate --source "$text/test.en" --reference "$text/test.fr" "${scoring[@]}" --markers \
  "${systems[@]}" --hypothesis "default=$restored" --out "$out/comparison"

# The submitted outputs have their own order of lines. sacreBLEU has none from before 2021.
submitted=$data/../wmt14-systems-en-fr
if ! { [[ $data ]] && source=$(find_text "$submitted/source.en") &&
  reference=$(find_text "$submitted/reference.fr") &&
  uedin=$(find_text "$submitted/uedin-wmt14.fr"); }; then
  echo "Leaving out the phrase-based system: --help says which files it needs." >&2
  exit
fi
translate "$out/phrase-based/ours.fr" "$source"
nmt evaluate --source "$source" --reference "$reference" "${scoring[@]}" \
  --hypothesis "ours=$out/phrase-based/ours.fr" --hypothesis "uedin-wmt14=$uedin" \
  --out "$out/phrase-based"
