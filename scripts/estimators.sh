#!/usr/bin/env bash
# Compares DeepSE-WF, WFES and WeFDE on six defences, for docs/estimator.md, and prints the table of all that is done.
# It takes many hours on two cores. Several may run at once in one work folder, each with its own stages or defences.
#
#   scripts/estimators.sh WANG14_FOLDER WORK_FOLDER [STAGE...]
#
# The stages, all by default and the quickest first:
#   peers            WFES and WeFDE
#   forest           five folds of k-FP's forest
#   default          five folds of the default embeddings
#   df               five folds of DF, undefended and under FRONT T1
#   awf, varcnn, tf  one fold of that network, undefended
#   table            nothing but the table
#
# DEFENSES lists the specs to use in place of a stage's own. JOBS is how many trainings run side by side.
# FLAGS shortens the stages that train, as in FLAGS="--folds 1 --no-curve". REPRESENTATION, directions or times, gives the
# paper's networks only that one.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
stages=("${@:3}")
((${#stages[@]})) || stages=(peers forest default df awf varcnn tf)
six="none wtf-pad front:preset=t1 front:preset=t2 cs-buflo tamaraw"
enter estimators

# estimate NAME DEFENSES ARGUMENTS... runs one estimate for each defence, on all loads: it makes its own folds.
estimate() {
	for defense in ${DEFENSES:-$2}; do
		local start=$SECONDS
		once "$defense.$1" estimate --data "$wang14" --defense "$defense" "${@:3}"
		[[ -e $defense.$1.seconds ]] || echo $((SECONDS - start)) >"$defense.$1.seconds"
	done
}

only=${REPRESENTATION:+:$REPRESENTATION}
read -ra shortened <<<"${FLAGS:-}"
learn() { estimate "$@" --work trainings --jobs "${JOBS:-0}" "${shortened[@]}"; }

for stage in "${stages[@]}"; do
	case $stage in
	peers)
		estimate wfes "$six" --method wfes
		estimate wefde "$six" --method wefde
		;;
	forest) learn kfp "$six" --embedding kfp ;;
	default) learn default "$six" ;;
	df) learn df "none front:preset=t1" --embedding "df$only" --no-curve ;;
	awf | varcnn | tf) learn "$stage" none --embedding "$stage$only" --folds 1 --no-curve ;;
	table) ;;
	*)
		echo "unknown stage $stage" >&2
		exit 1
		;;
	esac
done

# figure FILE KEY prints a number from the top level of a result.
figure() { awk -v key="  \"$2\":" 'index($0, key) == 1 { text = sprintf("%.3f", $2) } END { print text == "" ? "-" : text }' "$1"; }

# The sum over the folds' trainings, which may have run side by side or in an earlier stage.
trainings() { awk '$1 == "\"seconds\":" { sum += $2 } END { print sum ? sprintf("%.0f", sum) : "-" }' "$1"; }

row() { printf '%-26s %6s %8s %8s %12s %13s %8s %17s\n' "$@"; }
row defence.estimator ber ber_std mi_bits mi_bits_std attack_error seconds training_seconds
shopt -s nullglob
for seconds in *.seconds; do
	name=${seconds%.seconds} figures=()
	for key in ber ber_std mi_bits mi_bits_std attack_error; do figures+=("$(figure "$name.json" "$key")"); done
	row "$name" "${figures[@]}" "$(<"$seconds")" "$(trainings "$name.json")"
done
