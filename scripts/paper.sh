#!/usr/bin/env bash
# Runs the FRUGAL paper's experiments, for docs/results.md. Each writes a report to WORK_FOLDER/paper/EXPERIMENT, and all
# share their jobs. They are long: DRY_RUN=1 prints each one's plan and time instead.
#
#   scripts/paper.sh WANG14_FOLDER WORK_FOLDER [EXPERIMENT...]
#
# open-world needs UNMONITORED, the folder of Wang14's unmonitored loads. PAGES limits one-page, and defaults to 10.
# JOBS is how many jobs run side by side.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
experiments=("${@:3}")
((${#experiments[@]})) || experiments=(baselines six-attacks all-attacks overheads sensitivity one-page ${UNMONITORED:+open-world})
enter paper

# flags FLAG VALUE... adds the flag once for each value.
flags() {
	for value in "${@:2}"; do arguments+=("$1" "$value"); done
}

# The sensitivity studies train 15 agents, and so use only sites 0 to 29.
take_few_sites() {
	[[ -e few.done ]] && return
	for part in train test; do
		mkdir -p "few-$part"
		cp "../$part"/{?,[12]?}-* "few-$part/"
	done
	touch few.done
}

six=(df varcnn:epochs=15 awf tf netclr rf)
# Where there are many agents, each fresh draw of their dummies costs more than the epoch that reads it.
brief=(df:epochs=10 aligned:epochs=10)
for experiment in "${experiments[@]}"; do
	arguments=() traces=(--data ../train --test ../test)
	case $experiment in
	baselines) flags --defense random wtf-pad front regulator tamaraw palette:overhead=0.84 surakav frugal-online ;;
	six-attacks)
		flags --defense frugal
		flags --attack aligned "${six[@]}"
		;;
	all-attacks) # is the default attacker as good as the best?
		flags --defense random front regulator
		flags --attack aligned incoming kfp tiktok "${six[@]}"
		;;
	overheads)
		flags --defense frugal frugal-online random
		flags --sweep overhead
		flags --attack "${brief[@]}"
		;;
	sensitivity)
		take_few_sites
		traces=(--data few-train --test few-test)
		flags --defense frugal random
		flags --sweep tune-share block-size blocks-per-step goodsample-size classifier
		flags --attack "${brief[@]}"
		;;
	one-page)
		arguments+=(--protocol one-page --pages "${PAGES:-10}")
		flags --defense frugal:overhead=0.2 palette:overhead=0.84 regulator
		;;
	open-world)
		split_unmonitored
		traces+=(--data unmonitored-train --test unmonitored-test)
		flags --defense frugal frugal-online front regulator
		flags --attack "${brief[@]}"
		;;
	*)
		echo "unknown experiment $experiment" >&2
		exit 1
		;;
	esac
	arguments=(evaluate "${traces[@]}" --out "$experiment" --jobs "${JOBS:-0}" "${arguments[@]}")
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
