#!/usr/bin/env bash
# Measures FRUGAL and its controls against DF, for docs/results.md. It takes about half an hour on two cores.
#
#   scripts/wang14.sh WANG14_FOLDER WORK_FOLDER [SEED [RETRAIN_AGAINST...]]
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
seed=${3:-0} retrain=("${@:4}")
((${#retrain[@]})) || retrain=(agent.frugal random dump)
enter "seed$seed"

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
