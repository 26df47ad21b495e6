#!/usr/bin/env bash
# Compares DeepSE-WF, WFES and WeFDE on six defences. It takes many hours on two cores, and resumes if stopped.
#
#   scripts/estimators.sh WANG14_CLOSED_WORLD_FOLDER WORK_FOLDER [STAGE...]
#
# The stages, all by default and the quickest first:
#   peers     WFES and WeFDE
#   forest    five folds of k-FP's forest
#   default   five folds of the default embeddings
#   networks  five folds of DF, undefended and under FRONT T1, and one fold each of AWF, Var-CNN and TF
set -euo pipefail
data=$(realpath "$1") work=$2
stages=("${@:3}")
((${#stages[@]})) || stages=(peers forest default networks)
frugal=${FRUGAL:-frugal}
defenses=(none wtf-pad front:preset=t1 front:preset=t2 cs-buflo tamaraw)
mkdir -p "$work"

# once NAME DEFENSE ARGUMENTS... runs an estimate unless its result is there already.
once() {
	local out=$work/$2.$1 defense=$2 start=$SECONDS
	shift 2
	[[ -e $out.json ]] && return
	"$frugal" estimate --data "$data" --defense "$defense" --json "$@" >"$out.partial"
	echo $((SECONDS - start)) >"$out.seconds"
	mv "$out.partial" "$out.json"
}

learn() { once "$@" --work "$work/trainings"; }

for stage in "${stages[@]}"; do
	case $stage in
	peers)
		for defense in "${defenses[@]}"; do
			once wfes "$defense" --method wfes
			once wefde "$defense" --method wefde
		done
		;;
	forest) for defense in "${defenses[@]}"; do learn kfp "$defense" --embedding kfp; done ;;
	default) for defense in "${defenses[@]}"; do learn default "$defense"; done ;;
	networks)
		for defense in none front:preset=t1; do learn df "$defense" --embedding df --no-curve; done
		for network in awf varcnn tf; do learn "$network" none --embedding "$network" --folds 1 --no-curve; done
		;;
	*)
		echo "unknown stage $stage" >&2
		exit 1
		;;
	esac
done

# figure FILE KEY prints a number from the top level of a result.
figure() { awk -v key="  \"$2\":" 'index($0, key) == 1 { text = sprintf("%.3f", $2) } END { print text == "" ? "-" : text }' "$1"; }

# Trainings count with the time that they took, even if an earlier stage or run made them.
seconds() { awk -v wall="$(<"${1%.json}.seconds")" '$1 == "\"seconds\":" { sum += $2 } END { printf "%.0f", (sum > wall ? sum : wall) }' "$1"; }

row() { printf '%-26s %6s %8s %13s %8s\n' "$@"; }
row defence.estimator ber mi_bits attack_error seconds
for result in "$work"/*.json; do
	row "$(basename "$result" .json)" "$(figure "$result" ber)" "$(figure "$result" mi_bits)" "$(figure "$result" attack_error)" "$(seconds "$result")"
done
