#!/usr/bin/env bash
# Runs the FRUGAL paper's experiments, for docs/results.md. Each writes a report to WORK_FOLDER/paper/EXPERIMENT, and all
# share their jobs. They are long: DRY_RUN=1 prints each one's plan and time instead.
#
#   scripts/paper.sh WANG14_FOLDER WORK_FOLDER [EXPERIMENT...]
#
# SITES takes only the first so many sites, and shortens the trainings. open-world needs UNMONITORED, the folder of Wang14's
# unmonitored loads. PAGES limits one-page, and defaults to 10. JOBS is how many jobs run side by side.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
experiments=("${@:3}")
((${#experiments[@]})) ||
	experiments=(six-attacks overheads baselines sensitivity classifiers one-page ${UNMONITORED:+open-world} all-attacks default-attack)
enter "paper${SITES:+-$SITES}"

# flags FLAG VALUE... adds the flag once for each value.
flags() {
	for value in "${@:2}"; do arguments+=("$1" "$value"); done
}

train=../train test=../test
default=aligned tiktok=tiktok six=(df varcnn awf tf netclr rf) classifiers=frugal palette=palette:overhead=0.84
if [[ -n ${SITES:-} ]]; then
	train=train test=test
	if flock 9 && [[ ! -e sites.done ]]; then
		for part in train test; do
			mkdir -p "$part"
			for ((site = 0; site < SITES; site++)); do
				find "../$part/" -name "$site-*" -exec cp -t "$part" {} +
			done
		done
		touch sites.done
	fi 9>sites.lock
	palette+=,set-size=5
	# Small batches give few traces enough steps.
	default=aligned:epochs=12,batch=32 tiktok=tiktok:epochs=15,batch=32 classifiers=frugal:classifier-epochs=6,classifier-batch=16
	six=(df:epochs=15,batch=32 varcnn:epochs=6,batch=16 awf:epochs=30,batch=32 tf:epochs=12,batch=32
		netclr:epochs=12,pretrain-epochs=3,batch=32 rf:epochs=15,batch=32)
fi

for experiment in "${experiments[@]}"; do
	arguments=() traces=(--data "$train" --test "$test") attacks=("$default")
	case $experiment in
	six-attacks)
		flags --defense frugal
		attacks+=("${six[@]}")
		;;
	overheads)
		flags --defense frugal frugal-online random
		flags --sweep overhead
		;;
	baselines) flags --defense wtf-pad front regulator tamaraw "$palette" surakav ;;
	sensitivity)
		flags --defense frugal random
		flags --sweep tune-share block-size blocks-per-step goodsample-size
		;;
	classifiers)
		flags --defense "$classifiers"
		flags --sweep classifier
		;;
	one-page)
		arguments+=(--protocol one-page --pages "${PAGES:-10}")
		flags --defense frugal:overhead=0.2 "$palette" regulator
		attacks=(aligned)
		;;
	open-world)
		split_unmonitored "${SITES:+$((40 * SITES))}"
		traces+=(--data unmonitored-train --test unmonitored-test)
		flags --defense frugal frugal-online front regulator
		;;
	all-attacks) # is the default attacker as good as the best?
		flags --defense random front regulator
		attacks=(aligned incoming:epochs=24 kfp "$tiktok" "${six[@]}")
		;;
	default-attack) # to set beside independent.sh
		flags --defense random front:n=2000 regulator
		attacks=(aligned kfp)
		;;
	*)
		echo "unknown experiment $experiment" >&2
		exit 1
		;;
	esac
	flags --attack "${attacks[@]}"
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
