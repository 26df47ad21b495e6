#!/usr/bin/env bash
# Measures each defence against independent.py, retrained on it, and prints a line of JSON for each.
#
#   scripts/independent.sh WANG14_FOLDER WORK_FOLDER SPEC...
#
# COPIES is the number of defended copies to train on, DEFEND_FLAGS goes to frugal defend, ATTACK_FLAGS to independent.py, and
# PYTHON names a Python with PyTorch. Several runs may share WORK_FOLDER.
# A result is kept under its spec and these settings, so remove WORK_FOLDER/independent after a defence itself changes.
here=$(dirname "${BASH_SOURCE[0]}")
if (($# < 3)); then
	echo "usage: $0 WANG14_FOLDER WORK_FOLDER SPEC..." >&2
	exit 2
fi
source "$here/common.sh"
shift 2
copies=${COPIES:-3} threads=${THREADS:-0}
read -ra defend_flags <<<"${DEFEND_FLAGS:-}"
read -ra attack_flags <<<"${ATTACK_FLAGS:-}"
mkdir -p "$work/independent"
scratch=$(mktemp -d "$work/independent/scratch.XXXXXX")
trap 'rm -rf "$scratch"' EXIT

# defend SPEC PART SEED FLAGS... draws a defended copy of train or test, and prints its folder.
defend() {
	local spec=$1 part=$2 draw=$3 out=$scratch/$3
	shift 3
	"$frugal" defend --data "$work/$part" --defense "$spec" --seed "$draw" --threads "$threads" --out "$out" "$@" "${defend_flags[@]}" >/dev/null
	echo "$out"
}

for spec in "$@"; do
	checksum=$(cksum <<<"$spec|$copies|${defend_flags[*]}|${attack_flags[*]}")
	name=${spec//[^[:alnum:]=,.]/-}
	result=$work/independent/${name: ${#name} > 100 ? -100 : 0}-${checksum% *}.json
	if [[ ! -e $result ]]; then
		{
			for ((copy = 1; copy <= copies; copy++)); do
				defend "$spec" train $((seed + copy))
			done
			defend "$spec" test "$seed" --fit-on "$work/train"
		} | "${PYTHON:-python3}" "$here/independent.py" --spec="$spec" --started "$(date +%s.%N)" --threads "$threads" \
			"${attack_flags[@]}" >"$scratch/result"
		mv "$scratch/result" "$result"
		rm -r "${scratch:?}"/*
	fi
	cat "$result"
done
