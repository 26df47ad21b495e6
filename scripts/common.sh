# Shared by the scripts that measure on Wang14. Each starts with: WANG14_FOLDER WORK_FOLDER.
# FRUGAL names the program, and THREADS limits its cores. A script that is stopped resumes when run again.
set -euo pipefail
wang14=$(realpath "${1:?give WANG14_FOLDER and WORK_FOLDER}") work=$(realpath -m "${2:?give WORK_FOLDER too}") seed=0
frugal=${FRUGAL:-frugal} unmonitored=${UNMONITORED:+$(realpath "$UNMONITORED")}

# Loads 0 to 59 of each site train. Loads from 60 on test, if they have 50 cells or more.
mkdir -p "$work"
if flock 9 && [[ ! -e $work/split.done ]]; then # of scripts that start together, the first does this
	mkdir -p "$work/train" "$work/test"
	for path in "$wang14"/*-*; do
		if ((${path##*-} < 60)); then
			cp "$path" "$work/train/"
		elif (($(wc -l <"$path") >= 50)); then
			cp "$path" "$work/test/"
		fi
	done
	touch "$work/split.done"
fi 9>"$work/split.lock"

# enter FOLDER moves to a folder of results, beside train and test.
enter() {
	mkdir -p "$work/$1"
	cd "$work/$1"
}

# split_unmonitored [BELOW] fills unmonitored-train and unmonitored-test from UNMONITORED, or from its loads numbered below BELOW.
# Six of every seven unmonitored loads train, as with the monitored ones.
split_unmonitored() {
	[[ -e unmonitored.done ]] && return
	mkdir -p unmonitored-train unmonitored-test
	for path in "${unmonitored:?open-world needs UNMONITORED}"/*; do
		[[ -n ${1:-} ]] && ((10#${path##*/} >= $1)) && continue
		((10#${path##*/} % 7 == 6)) && part=test || part=train
		cp "$path" "unmonitored-$part/"
	done
	touch unmonitored.done
}

# once NAME ARGUMENTS... runs frugal unless NAME.json holds its result already.
once() {
	local name=$1
	shift
	[[ -e $name.json ]] && return
	"$frugal" "$@" --seed "$seed" --threads "${THREADS:-0}" --json >"$name.partial"
	mv "$name.partial" "$name.json"
}
