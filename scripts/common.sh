# Shared by the scripts that measure on Wang14. Each starts with: WANG14_FOLDER WORK_FOLDER.
# FRUGAL names the program, and THREADS limits its cores. A script that is stopped resumes when run again.
set -euo pipefail
wang14=$(realpath "$1") work=$(realpath -m "$2") seed=0
frugal=${FRUGAL:-frugal}

# Loads 0 to 59 of each site train. Loads from 60 on test, if they have 50 cells or more.
if [[ ! -e $work/split.done ]]; then
	mkdir -p "$work/train" "$work/test"
	for path in "$wang14"/*-*; do
		if ((${path##*-} < 60)); then
			cp "$path" "$work/train/"
		elif (($(wc -l <"$path") >= 50)); then
			cp "$path" "$work/test/"
		fi
	done
	touch "$work/split.done"
fi

# enter FOLDER moves to a folder of results, beside train and test.
enter() {
	mkdir -p "$work/$1"
	cd "$work/$1"
}

# once NAME ARGUMENTS... runs frugal unless NAME.json holds its result already.
once() {
	local name=$1
	shift
	[[ -e $name.json ]] && return
	"$frugal" "$@" --seed "$seed" --threads "${THREADS:-0}" --json >"$name.partial"
	mv "$name.partial" "$name.json"
}
