# shellcheck shell=bash
# Sourced by every recipe. Makes .venv at the top of the checkout, installs the tested versions
# into it when they have changed, and puts it on the PATH.
#
#   PYTHON    the interpreter that makes .venv (python3)
#   NMT_VENV  another place for it

set -euo pipefail
recipes=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
checkout=$(dirname "$recipes")
venv=${NMT_VENV:-$checkout/.venv}

# install [EXTRAS], such as: install "[test]"
install() {
  local wanted stamp=$venv/.installed${1:+-with-extras}
  wanted="$checkout $(cat "$checkout/pyproject.toml" "$checkout/constraints.txt" | cksum)"
  if [[ ! -f $stamp || $(<"$stamp") != "$wanted" ]]; then
    echo "Installing into $venv" >&2
    [[ -x $venv/bin/pip ]] || "${PYTHON:-python3}" -m venv "$venv"
    "$venv/bin/python" -m pip install --quiet --constraint "$checkout/constraints.txt" \
      --editable "$checkout${1:-}" >&2
    echo "$wanted" >"$stamp"
  fi
  export PATH=$venv/bin:$PATH
}

# Reads `[DATA_FOLDER] [--out DIR] [OPTION]...` into $data, $out and $options.
# usage: read_arguments NAME "$@"
read_arguments() {
  local name=$1
  shift
  data="" out=runs/$name options=()
  if [[ $# -gt 0 && $1 != -* ]]; then
    data=$1
    shift
  fi
  while [[ $# -gt 0 ]]; do
    case $1 in
      -h | --help)
        sed -n '2,/^$/s/^# \{0,1\}//p' "$0"
        exit
        ;;
      --out)
        out=${2:?--out needs a folder}
        shift
        ;;
      --out=*) out=${1#*=} ;;
      *) options+=("$1") ;;
    esac
    shift
  done
}

# Runs recipes/NAME.toml into a folder. The user's options come last, and so override the rest.
# usage: run_recipe NAME FOLDER [OPTION]...
run_recipe() {
  nmt run "$recipes/$1.toml" --out "$2" ${data:+--corpus "$data"} "${@:3}" \
    ${options[@]+"${options[@]}"}
}

# Trains $MEMBERS models from different seeds, and reports on the first and on their ensemble.
# The recipe must score by error rate, and its target be written without a length penalty.
# usage: run_ensemble NAME SOURCE_LANG TARGET_LANG
run_ensemble() {
  local seed members=${MEMBERS:-1} models=(--model "$out/model") text=$out/download
  run_recipe "$1" "$out"
  ((members > 1)) && [[ -f $out/postprocess/restored.txt ]] || return 0
  for ((seed = 2; seed <= members; seed++)); do
    # The first run's splits, so that a split-off test set stays unseen by every member.
    nmt run "$recipes/$1.toml" ${options[@]+"${options[@]}"} --set "seed=$seed" --until train \
      --corpus "$text" --out "$out/members/$seed"
    models+=(--model "$out/members/$seed/model")
  done
  mkdir -p "$out/ensemble"
  nmt translate "${models[@]}" --set search.length_penalty=0 "$text/test.$2" >"$out/ensemble/test.$3"
  nmt evaluate --source "$text/test.$2" --reference "$text/test.$3" \
    --hypothesis "single=$out/postprocess/restored.txt" \
    --hypothesis "ensemble=$out/ensemble/test.$3" \
    --set evaluate.metric=error_rate --out "$out/ensemble"
}
