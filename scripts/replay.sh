#!/usr/bin/env bash
# Compares the real transport with the simulator, for docs/transport.md. It plays in real time, so run it on an idle machine.
#
#   scripts/replay.sh WANG14_FOLDER WORK_FOLDER costs|accuracy SPEC...
#
# costs plays load 0 of 50 sites for each SPEC, in a few minutes. accuracy plays all loads of 20 sites, in about ten, and
# retrains an attacker on the replayed traces and another on simulated ones: on the even loads to test the odd, and back.
# A model in a SPEC needs an absolute path. ATTACK is the attacker and its flags, and PARALLEL the loads that play at a time.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
job=$3
shift 3

modes=(plain latency detected)
declare -A flags=([plain]="" [latency]=--propagate [detected]="--propagate --detect")

# values KEY FILE... prints each value of a key; a replay's own comes before the simulator's.
values() { sed -n "s/^ *\"$1\": \([^,]*\),\?$/\1/p" "${@:2}"; }

# play LOAD... replays the loads in every mode at once.
play() {
	mkdir -p loads
	ln -sf "$@" loads/
	local jobs=()
	for mode in "${modes[@]}"; do
		once "$mode" replay --data loads --defense "$spec" --out "$mode" --force --parallel "${PARALLEL:-100}" ${flags[$mode]} &
		jobs+=($!)
	done
	for pid in "${jobs[@]}"; do wait "$pid"; done
	for mode in "${modes[@]}"; do
		printf '%s %s:' "$spec" "$mode"
		for key in bandwidth_overhead time_overhead mean_delay_seconds mean_lag_seconds; do
			printf ' %s' "$key"
			printf ' %.4f' $(values "$key" "$mode.json")
		done
		echo
	done
}

costs() { play "$wang14"/*[02468]-0; }

accuracy() {
	play "$work"/{train,test}/*[05]-*
	local attack=${ATTACK:-kfp}
	for mode in plain latency; do once "simulated-$mode" defend --data loads --defense "$spec" --out "simulated-$mode" --force ${flags[$mode]}; done
	for set in simulated-plain plain simulated-latency latency detected; do
		local name=$set-${attack//[^[:alnum:]]/_}
		mkdir -p "$set-0" "$set-1"
		ln -sf "$PWD/$set"/*[02468] "$set-0/"
		ln -sf "$PWD/$set"/*[13579] "$set-1/"
		for half in 0 1; do
			once "$name-model-$half" attack train --attack $attack --data "$set-$half" --out "$name-$half.model" --force
			once "$name-score-$half" attack test --model "$name-$half.model" --data "$set-$((1 - half))"
		done
		values accuracy "$name"-score-?.json | awk -v name="$spec $set" '{ sum += $1 } END { printf "%s: accuracy %.4f\n", name, sum / NR }'
	done
}

[[ $job == costs || $job == accuracy ]] || { echo "the job is costs or accuracy, not $job" >&2 && exit 2; }
for spec; do
	enter "replay/$job/${spec//[^[:alnum:].=-]/_}"
	"$job"
done
