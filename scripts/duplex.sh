#!/usr/bin/env bash
# Trains and measures duplex, for docs/duplex.md. A stage that compares defences writes a report to WORK_FOLDER/duplex/STAGE,
# and shares its jobs with the others; DRY_RUN=1 prints its plan and time instead. longer, and the stages that are named after an
# attack, retrain one attacker against each of PRESETS.
#
#   scripts/duplex.sh WANG14_FOLDER WORK_FOLDER [STAGE...]
#
# presets runs only if named: it replaces the models in online/presets, which the next build of frugal takes in.
# open-world needs UNMONITORED, the folder of Wang14's unmonitored loads. JOBS is how many jobs run side by side.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
presets=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../online/presets")
stages=("${@:3}")
((${#stages[@]})) || stages=(frontier ablation half propagate ${UNMONITORED:+open-world} aligned longer kfp incoming rf awf df tiktok tf netclr varcnn)
enter duplex

# policy NAME FLAGS... trains NAME.model unless it is there. One thread, since their number changes the rounding.
policy() {
	[[ -e $1.model ]] || THREADS=1 once "$1" train --defense duplex --device cpu --out "$1.model" "${@:2}"
}

# compare FLAGS... runs the stage's evaluation.
compare() {
	mkdir -p jobs "$stage"
	ln -sfn ../jobs "$stage/jobs"
	set -- evaluate --out "$stage" --jobs "${JOBS:-0}" "$@"
	if [[ -n ${DRY_RUN:-} ]]; then
		"$frugal" "$@" --seed "$seed" --threads "${THREADS:-0}" --dry-run
	else
		once "$stage" "$@"
		grep -H '^  "verdict"' "$stage.json"
	fi
}

# attack NAME ATTACK FLAGS... retrains one attacker against each preset, without the cost of a control.
attack() {
	[[ -n ${DRY_RUN:-} ]] && return
	for preset in ${PRESETS:-standard lean no-delay}; do
		local name=$preset.$1 spec=duplex:preset=$preset
		once "$name-train" attack train --data ../train --defense "$spec" --out "$name.attacker" --force --attack "${@:2}"
		once "$name" attack test --data ../test --defense "$spec" --model "$name.attacker"
		grep -H '^  "accuracy"' "$name.json"
	done
}

closed=(--data ../train --test ../test)
shipped=(--defense=duplex{,:preset=lean,:preset=no-delay})
for stage in "${stages[@]}"; do
	case $stage in
	presets)
		policy standard --data ../train
		policy lean --data ../train --overhead 0.3 --delay 1 --slowdown 1.8
		policy no-delay --data ../train --delay 0 --epoch 0.5 --policy-updates 2000
		cp {standard,lean,no-delay}.model "$presets/"
		;;
	ablation) compare "${closed[@]}" "${shipped[@]::2}" --defense=duplex-sketch:{overhead=0.77,noise=0.15\,idle=2\,overhead=0.29} ;;
	frontier) # its report has the plots against cost, the Bayes errors and the worst-protected sites
		compare "${closed[@]}" "${shipped[@]}" --defense={duplex-sketch:overhead=0.77,regulator,regulator:preset=light} \
			--defense={front:n=2000,wtf-pad,tamaraw,cs-buflo,palette:overhead=0.84,surakav}
		;;
	longer) attack longer aligned --epochs 72 ;; # every epoch has fresh draws
	aligned | rf | kfp | incoming | awf) attack "$stage" "$stage" ;;
	df | tiktok) attack "$stage" "$stage" --epochs 15 --input-length 10000 ;; # padding pushes real cells past the usual 5,000
	tf) attack tf tf --epochs 8 ;;
	netclr) attack netclr netclr --epochs 8 --pretrain-epochs 2 ;;
	varcnn) attack varcnn varcnn --epochs 3 ;;
	half) # a policy from the even sites and the preset, both on the odd sites
		mkdir -p even odd-train odd-test
		cp ../train/*[02468]-* even/
		cp ../train/*[13579]-* odd-train/
		cp ../test/*[13579]-* odd-test/
		policy even --data even
		compare --data odd-train --test odd-test --defense={duplex,even.model}
		;;
	propagate) compare "${closed[@]}" "${shipped[@]::2}" --defense=regulator{,:preset=light} --propagate ;;
	open-world)
		split_unmonitored
		compare "${closed[@]}" --data unmonitored-train --test unmonitored-test "${shipped[@]::2}" --defense=regulator \
			--attack aligned:epochs=16
		;;
	*)
		echo "unknown stage $stage" >&2
		exit 1
		;;
	esac
done
