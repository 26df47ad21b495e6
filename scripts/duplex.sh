#!/usr/bin/env bash
# Trains and measures duplex, for docs/duplex.md. Each stage but presets writes a report to WORK_FOLDER/duplex/STAGE,
# and all share their jobs. DRY_RUN=1 prints each one's plan and time instead.
#
#   scripts/duplex.sh WANG14_FOLDER WORK_FOLDER [STAGE...]
#
# presets runs only if named: it replaces the models in online/presets, which the next build of frugal takes in.
# open-world needs UNMONITORED, the folder of Wang14's unmonitored loads. JOBS is how many jobs run side by side.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
presets=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../online/presets")
stages=("${@:3}")
((${#stages[@]})) || stages=(headline ablation frontier longer all-attacks long-inputs half propagate ${UNMONITORED:+open-world})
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
	headline) compare "${closed[@]}" "${shipped[@]}" --defense={regulator,front:n=2000} ;;
	ablation) compare "${closed[@]}" "${shipped[@]::2}" --defense=duplex-sketch:{overhead=0.77,noise=0.15\,idle=2\,overhead=0.29} ;;
	frontier) # its report has the plots against cost, the Bayes errors and the worst-protected sites
		compare "${closed[@]}" "${shipped[@]}" --defense={duplex-sketch:overhead=0.77,regulator,regulator:preset=light} \
			--defense={front:n=2000,wtf-pad,tamaraw,cs-buflo,palette:overhead=0.84,surakav}
		;;
	longer) compare "${closed[@]}" "${shipped[@]}" --attack aligned:epochs=100 ;; # every epoch has fresh draws
	all-attacks)
		compare "${closed[@]}" "${shipped[@]}" --attack={aligned,incoming,kfp,rf} \
			--attack={df,tiktok,awf,tf,netclr,varcnn:epochs=15}
		;;
	long-inputs) # padding pushes real cells past the usual 5,000
		compare "${closed[@]}" "${shipped[@]}" --attack={df,tiktok}:input-length=10000
		;;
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
		compare "${closed[@]}" --data unmonitored-train --test unmonitored-test "${shipped[@]}" --defense={regulator,front:n=2000}
		;;
	*)
		echo "unknown stage $stage" >&2
		exit 1
		;;
	esac
done
