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

# usage: require_python INTERPRETER REMEDY
require_python() {
  "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' && return
  echo "Error: Python 3.11 or later is needed, and $1 is $("$1" --version 2>&1). $2" >&2
  exit 1
}

# install [EXTRAS], such as: install "[test]"
install() {
  local wanted stamp=$venv/.installed${1:+-with-extras}
  wanted="$checkout $(cat "$checkout/pyproject.toml" "$checkout/constraints.txt" | cksum)"
  if [[ ! -f $stamp || $(<"$stamp") != "$wanted" ]]; then
    if [[ -x $venv/bin/pip ]]; then
      require_python "$venv/bin/python" "Delete $venv, or name another place with NMT_VENV."
    else
      require_python "${PYTHON:-python3}" "Name another, as in PYTHON=python3.11 $0"
      "${PYTHON:-python3}" -m venv "$venv"
    fi
    echo "Installing into $venv" >&2
    "$venv/bin/python" -m pip install --quiet --constraint "$checkout/constraints.txt" \
      --editable "$checkout${1:-}" >&2
    echo "$wanted" >"$stamp"
  fi
  export PATH=$venv/bin:$PATH
}

# Prints the comment at the top of the script.
usage() {
  sed -n '2,/^$/s/^# \{0,1\}//p' "$0"
  exit
}

# Reads the arguments into $data, $out, $sets, and $options for the rest, which go to `nmt run`.
# usage: read_arguments NAME "$@"
read_arguments() {
  local name=$1
  shift
  data="" out=runs/$name sets=() options=()
  if [[ $# -gt 0 && $1 != -* ]]; then
    data=$1
    shift
  fi
  while [[ $# -gt 0 ]]; do
    case $1 in
      -h | --help) usage ;;
      --out)
        out=${2:?--out needs a folder}
        shift
        ;;
      --out=*) out=${1#*=} ;;
      --set)
        sets+=("--set=${2:?--set needs KEY=VALUE}")
        shift
        ;;
      --set=*) sets+=("$1") ;;
      *) options+=("$1") ;;
    esac
    shift
  done
}

# Puts into $own the user's settings of some sections, since a command refuses any others.
# usage: settings_for 'search|restore'
settings_for() {
  local each
  own=()
  for each in ${sets[@]+"${sets[@]}"}; do
    [[ ! $each =~ ^--set=($1)[.=] ]] || own+=("$each")
  done
}

# Runs recipes/NAME.toml into a folder. The user's options come last, and so override the rest.
# usage: run_recipe NAME FOLDER [OPTION]...
run_recipe() {
  nmt run "$recipes/$1.toml" --out "$2" ${data:+--corpus "$data"} "${@:3}" \
    ${sets[@]+"${sets[@]}"} ${options[@]+"${options[@]}"}
}

# Compares the variants of recipes/NAME.toml. The settings that follow apply with SIZE=gpu.
# usage: run_variants NAME KEY=VALUE...
run_variants() {
  local name=$1 size=()
  shift
  if for_gpu; then size=("${@/#/--set=}"); fi
  nmt compare "$recipes/$name.toml" "$recipes/variants/$name.toml" --out "$out" \
    ${data:+--corpus "$data"} ${size[@]+"${size[@]}"} ${sets[@]+"${sets[@]}"} \
    ${options[@]+"${options[@]}"}
}

for_gpu() {
  if [[ ${SIZE:-cpu} != [cg]pu ]]; then
    echo "Error: SIZE is $SIZE. Use cpu or gpu." >&2
    exit 1
  fi
  [[ ${SIZE:-} == gpu ]]
}

# Prints the path of a file, or of its compressed form. Fails if there is neither.
find_text() {
  local file
  for file in "$1"{,.gz,.bz2,.xz,.zst}; do
    [[ -f $file ]] && echo "$file" && return
  done
}

# Runs a WMT14 recipe. A local folder has newstest2013 and newstest2014, or else dev and test.
# usage: run_wmt14 NAME
run_wmt14() {
  local splits=(--set data.test_from=test)
  if [[ $(find_text "$data/newstest2014.en") ]]; then
    splits=(--set=data.{dev_from=newstest2013,test_from=newstest2014})
  fi
  run_recipe "$1" "$out" ${data:+"${splits[@]}"}
}

# Runs a recipe. With MEMBERS=N, trains N - 1 more models from other seeds, and compares their
# ensemble with the first in OUT/ensemble.
# usage: run_ensemble NAME
run_ensemble() {
  local seed seeds first=$out/ensemble/variants/single
  run_recipe "$1" "$out"
  ((${MEMBERS:-1} > 1)) && [[ -f $out/postprocess/restored.txt ]] || return 0
  mkdir -p "$first"
  [[ ! -d $out/checkpoints ]] || cp -R "$out/checkpoints" "$first" # so it is not trained again
  seeds=$(seq 2 "$MEMBERS")
  {
    echo "[single]"
    for seed in $seeds; do printf '[seed-%s]\nseed = %s\n' "$seed" "$seed"; done
    echo "[ensemble]"
    echo "ensemble = ['single'$(for seed in $seeds; do printf ", 'seed-%s'" "$seed"; done)]"
  } >"$out/ensemble/variants.toml"
  nmt compare "$recipes/$1.toml" "$out/ensemble/variants.toml" --corpus "$out/download" \
    --encoding utf-8 ${sets[@]+"${sets[@]}"} --out "$out/ensemble"
}
