#!/usr/bin/env bash
# Compares the real transport with the simulator, for docs/transport.md. It plays in real time, so run it on an idle machine.
#
#   scripts/replay.sh WANG14_FOLDER WORK_FOLDER costs|accuracy SPEC...
#
# costs plays load 0 of 50 sites for each SPEC, in a few minutes. accuracy plays all of the set, without and with latency,
# retrains an attacker on the replayed traces and another on simulated ones, and takes hours for each SPEC.
# A model in a SPEC needs an absolute path. ATTACK names the attacker, and PARALLEL the loads that play at a time.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
job=$3
shift 3

# show KEY FILE prints each value of a key in a result; a replay's own comes before the simulator's.
show() { printf ' %s' "$1" $(sed -n "s/^ *\"$1\": \([^,]*\),\?$/\1/p" "$2" | xargs printf '%.4f\n'); }

costs() {
	mkdir -p "$work/few"
	for ((site = 0; site < 100; site += 2)); do ln -sf "$wang14/$site-0" "$work/few/"; done
	local jobs=()
	local -A modes=([plain]="" [latency]=--propagate [detected]="--propagate --detect")
	for mode in "${!modes[@]}"; do
		once "$mode" replay --data "$work/few" --defense "$spec" --out "$mode" --force ${modes[$mode]} &
		jobs+=($!)
	done
	for pid in "${jobs[@]}"; do wait "$pid"; done
	for mode in plain latency detected; do
		printf '%s %s:' "$spec" "$mode"
		for key in bandwidth_overhead time_overhead mean_delay_seconds mean_lag_seconds; do show "$key" "$mode.json"; done
		echo
	done
}

accuracy() {
	for link in "" --propagate; do
		for command in defend replay; do
			local name=$command$link pace=
			[[ $command == replay ]] && pace="--parallel ${PARALLEL:-100}"
			for part in train test; do
				once "$name-$part" "$command" --data "$work/$part" --defense "$spec" --out "$name-$part" --force $link $pace
			done
			once "$name-model" attack train --attack "${ATTACK:-rf}" --data "$name-train" --out "$name.model" --force
			once "$name-score" attack test --model "$name.model" --data "$name-test"
			printf '%s %s:' "$spec" "$name"
			show accuracy "$name-score.json"
			echo
		done
	done
}

[[ $job == costs || $job == accuracy ]] || { echo "the job is costs or accuracy, not $job" >&2 && exit 2; }
for spec; do
	enter "replay/${spec//[^[:alnum:].=-]/_}"
	"$job"
done
