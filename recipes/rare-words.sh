#!/usr/bin/env bash
# What restoring unknown words gains: trains on English-French Europarl, tests on newstest2014,
# and compares the ways of finding a marker's source word in OUT/comparison.
#
# Both are downloaded, unless DATA_FOLDER holds Europarl, with newstest2014.en and .fr either in
# it or in a folder wmt-news-en-fr beside it.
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
  if [[ -f $news/newstest2014.en || -f $news/newstest2014.en.gz ]]; then
    settings+=(--set "data.test_from=$news/newstest2014")
  fi
done
if [[ ${SIZE:-} == gpu ]]; then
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

mkdir -p "$out/comparison"
systems=(--hypothesis "markers=$out/postprocess/unrestored.txt")
for way in offset attention; do
  output=$out/comparison/$way.fr
  if [[ ! $output -nt $restored ]]; then
    nmt translate --model "$out/model" ${sets[@]+"${sets[@]}"} --set "restore.locate=$way" \
      "$text/test.en" >"$output.part"
    mv "$output.part" "$output"
  fi
  systems+=(--hypothesis "$way=$output")
done
nmt evaluate --source "$text/test.en" --reference "$text/test.fr" --langs en fr \
  "${systems[@]}" --hypothesis "default=$restored" --markers --set evaluate.tokenized=true \
  --train-source "$text/train.en" --train-target "$text/train.fr" \
  --source-vocab "$out/model/source.vocab" --out "$out/comparison"
