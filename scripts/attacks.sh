#!/usr/bin/env bash
# Measures the attacks, for docs/results.md. All of them take about 100 minutes on one core.
#
#   scripts/attacks.sh WANG14_FOLDER WORK_FOLDER [ATTACK...]
#
# AGENT, a file from frugal train, also tests each as a fixed attacker against that defence. With RETRAIN=1, each trains
# against it instead.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
attacks=("${@:3}")
((${#attacks[@]})) || attacks=(aligned incoming kfp awf df tiktok rf tf netclr varcnn)
agent=${AGENT:+$(realpath "$AGENT")}
defended=(${RETRAIN:+--defense "${agent:?RETRAIN needs AGENT}"})
enter attacks

for attack in "${attacks[@]}"; do
	shorter=()
	[[ $attack == varcnn ]] && shorter=(--epochs 8)
	[[ $attack == tf ]] && shorter=(--epochs 15)
	[[ $attack == netclr ]] && shorter=(--epochs 12 --pretrain-epochs 3)
	name=$attack${RETRAIN:+-retrained}
	once "$name-train" attack train --attack "$attack" --data ../train --out "$name.model" --force "${shorter[@]}" "${defended[@]}"
	once "$name-test" attack test --model "$name.model" --data ../test "${defended[@]}"
	[[ -z $agent || -n ${RETRAIN:-} ]] || once "$name-fixed-test" attack test --model "$name.model" --data ../test --defense "$agent"
done
grep -H '^  "accuracy"' ./*-test.json
