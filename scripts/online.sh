#!/usr/bin/env bash
# Trains the learned defences and measures their costs, for docs/online.md and docs/results.md, in about four minutes on one core.
#
#   scripts/online.sh WANG14_FOLDER AGENT_FILE WORK_FOLDER
#
# Loads 0 to 59 of each site train, and the rest test.
set -euo pipefail
source=$(realpath "$1") agent=$(realpath "$2")
frugal() { command "${FRUGAL:-frugal}" "$@" --threads 1; }
mkdir -p "$3"/{train,few,test,relabelled-train,relabelled-test}
cd "$3"

for path in "$source"/*-*; do
	name=${path##*/}
	site=${name%-*} load=${name#*-}
	((load < 60)) && part=train || part=test
	ln -sf "$path" "$part/"
	((load >= 15)) || ln -sf "$path" few/
	# Each new label gets every load from another site, so only the padding can tell it.
	((load >= 20 && load < 60)) || ln -sf "$path" "relabelled-$part/$(((site + 37 * load) % 100))-$load"
done

frugal train --data train --defense frugal-online --agent "$agent" --out online.model --force
frugal train --data train --defense palette --out palette.model --force
frugal train --data train --defense palette --overhead 0.84 --out palette-84.model --force
frugal train --data few --defense palette --out palette-few.model --force
frugal train --data train --defense surakav --out surakav.model --force
for spec in online.model frugal-online:model=online.model,profile=pooled palette.model palette-84.model palette-few.model \
	surakav.model surakav:model=surakav.model,delta=0.6; do
	frugal defend --data test --defense "$spec" --out defended --force
	frugal defend --data test --defense "$spec" --out defended --force --propagate
done

frugal attack train --attack df-small --data relabelled-train --defense online.model --epochs 10 --out padding.model --force
frugal attack test --model padding.model --data relabelled-test --defense online.model
