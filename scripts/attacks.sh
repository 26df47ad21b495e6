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
enter attacks

for attack in "${attacks[@]}"; do
	shorter=()
	[[ $attack == varcnn ]] && shorter=(--epochs 8)
	[[ $attack == tf ]] && shorter=(--epochs 15)
	[[ $attack == netclr ]] && shorter=(--epochs 12 --pretrain-epochs 3)
	if [[ -n ${RETRAIN:-} ]]; then
		name=$attack-retrained defended=(--defense "${agent:?RETRAIN needs AGENT}")
		once "$name-train" attack train --attack "$attack" --data ../train --out "$name.model" --force "${shorter[@]}" "${defended[@]}"
		once "$name-test" attack test --model "$name.model" --data ../test "${defended[@]}"
		continue
	fi
	once "$attack-train" attack train --attack "$attack" --data ../train --out "$attack.model" --force "${shorter[@]}"
	once "$attack-test" attack test --model "$attack.model" --data ../test
	[[ -z $agent ]] || once "$attack-fixed-test" attack test --model "$attack.model" --data ../test --defense "$agent"
done
grep -H '^  "accuracy"' ./*-test.json
