#!/usr/bin/env bash
# Runs the FRUGAL paper's experiments, for docs/results.md. Each writes a report to WORK_FOLDER/paper/EXPERIMENT, and all
# share their jobs. They are long: DRY_RUN=1 prints each one's plan and time instead.
#
#   scripts/paper.sh WANG14_FOLDER WORK_FOLDER [EXPERIMENT...]
#
# open-world needs UNMONITORED, the folder of Wang14's unmonitored loads. PAGES limits one-page, and defaults to 10.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
experiments=("${@:3}")
((${#experiments[@]})) || experiments=(baselines six-attacks tune-share block-size blocks-per-step goodsample-size classifier overheads one-page
	${UNMONITORED:+open-world})
unmonitored=${UNMONITORED:+$(realpath "$UNMONITORED")}
enter paper

# flags FLAG VALUE... adds the flag once for each value.
flags() {
	for value in "${@:2}"; do arguments+=("$1" "$value"); done
}

# Six of every seven unmonitored loads train, as with the monitored ones.
split_unmonitored() {
	[[ -e unmonitored.done ]] && return
	mkdir -p unmonitored-train unmonitored-test
	for path in "${unmonitored:?open-world needs UNMONITORED}"/*; do
		((10#${path##*/} % 7 == 6)) && part=test || part=train
		cp "$path" "unmonitored-$part/"
	done
	touch unmonitored.done
}

six=(df varcnn:epochs=8 awf tf:epochs=15 netclr:epochs=12,pretrain-epochs=3 rf)
for experiment in "${experiments[@]}"; do
	arguments=(evaluate --data ../train --test ../test --out "$experiment")
	case $experiment in
	baselines) flags --defense random wtf-pad front regulator tamaraw palette:overhead=0.84 surakav frugal frugal-online ;;
	six-attacks)
		flags --defense frugal
		flags --attack aligned "${six[@]}"
		;;
	all-attacks) # is the default attacker as good as the best?
		flags --defense random front regulator
		flags --attack aligned incoming kfp tiktok "${six[@]}"
		;;
	tune-share | block-size | blocks-per-step | goodsample-size | classifier) arguments+=(--defense frugal --sweep "$experiment") ;;
	overheads) arguments+=(--defense frugal --defense frugal-online --defense random --sweep overhead) ;;
	one-page)
		arguments+=(--protocol one-page --pages "${PAGES:-10}")
		flags --defense frugal:overhead=0.2 palette:overhead=0.84 regulator
		;;
	open-world)
		split_unmonitored
		arguments+=(--data unmonitored-train --test unmonitored-test)
		flags --defense frugal frugal-online front regulator
		;;
	*)
		echo "unknown experiment $experiment" >&2
		exit 1
		;;
	esac
	mkdir -p jobs "$experiment"
	ln -sfn ../jobs "$experiment/jobs"
	if [[ -n ${DRY_RUN:-} ]]; then
		echo "== $experiment"
		"$frugal" "${arguments[@]}" --seed "$seed" --threads "${THREADS:-0}" --dry-run
	else
		once "$experiment" "${arguments[@]}"
		grep -H '^  "verdict"' "$experiment.json"
	fi
done
