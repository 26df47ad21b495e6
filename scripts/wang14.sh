#!/usr/bin/env bash
# Makes the accuracy figures of docs/results.md. It takes about half an hour on two cores, and resumes if stopped.
#
#   scripts/wang14.sh WANG14_FOLDER WORK_FOLDER [SEED [RETRAIN_AGAINST...]]
#
# Loads 0 to 59 of each site train. Loads from 60 on test, if they have 50 cells or more.
set -euo pipefail
source=$(realpath "$1") work=$2 seed=${3:-0}
retrain=("${@:4}")
((${#retrain[@]})) || retrain=(agent.frugal random dump)
frugal=${FRUGAL:-frugal}
mkdir -p "$work/seed$seed"
cd "$work"

if [[ ! -e split.done ]]; then
	mkdir -p train test
	for path in "$source"/*-*; do
		if ((${path##*-} < 60)); then
			cp "$path" train/
		elif (($(wc -l <"$path") >= 50)); then
			cp "$path" test/
		fi
	done
	touch split.done
fi
cd "seed$seed"

# once NAME ARGUMENTS... runs frugal unless NAME.json holds its result already.
once() {
	local name=$1
	shift
	[[ -e $name.json ]] && return
	"$frugal" "$@" --seed "$seed" --json >"$name.partial"
	mv "$name.partial" "$name.json"
}

once agent train --data ../train --holdout ../test --out agent.frugal --force
once fixed attack train --attack df --data ../train --out fixed.model --force
for defense in none agent.frugal random dump; do
	once "fixed-on-$defense" attack test --model fixed.model --data ../test --defense "$defense"
done
for defense in "${retrain[@]}"; do
	[[ $defense == none ]] && continue
	once "retrained-$defense" attack train --attack df --data ../train --defense "$defense" --out "$defense.model" --force
	once "retrained-on-$defense" attack test --model "$defense.model" --data ../test --defense "$defense"
done
grep -H '"accuracy"' ./*-on-*.json
