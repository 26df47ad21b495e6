#!/usr/bin/env bash
# Times four attacks beside a yardstick, for docs/results.md. It takes about four minutes, and needs an idle machine.
#
#   scripts/speed.sh WANG14_FOLDER WORK_FOLDER YARDSTICK...
#
# YARDSTICK is a command that takes an attack's name, and prints PyTorch's traces per second. PRECISION may be float32.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
enter "speed-${PRECISION:-auto}"

# "usual" has ten loads of each site, and "long" the first 400 loads that fill a network's 5,000 cells.
if [[ ! -e long.done ]]; then
	mkdir -p usual long
	cp ../train/*-? usual/
	wc -l ../train/* | awk '$1 >= 5000 && $2 != "total" && ++n <= 400 { print $2 }' | xargs cp -t long
	touch long.done
fi

for attack in df awf rf varcnn; do
	[[ -s $attack-yardstick.json ]] || "${@:3}" "$attack" >"$attack-yardstick.json"
	case $attack in awf) epochs=10 ;; varcnn) epochs=1 ;; *) epochs=3 ;; esac
	for set in usual long; do
		once "$attack-$set-train" attack train --attack "$attack" --data "$set" --epochs "$epochs" --out "$attack.model" --force --precision "${PRECISION:-auto}"
		once "$attack-$set-test" attack test --model "$attack.model" --data "$set" --precision "${PRECISION:-auto}"
	done
done
grep -H traces_per_second ./*.json
