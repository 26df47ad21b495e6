#!/usr/bin/env bash
# Measures the defences that only pad outward against aligned, for docs/results.md. It takes about 15 minutes on one core.
#
#   scripts/defenses.sh WANG14_FOLDER WORK_FOLDER MODELS_FOLDER
#
# MODELS_FOLDER is the work folder of online.sh.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
models=$(realpath "$3")
enter defenses
ln -sf "$models"/online.model .

pooled=frugal-online:model=online.model,profile=pooled
for spec in none online.model "$pooled" random; do
	name=${spec%%[:.]*}
	once "$name-train" attack train --data ../train --defense "$spec" --epochs 16 --out "$name.attacker" --force
	once "$name-retrained" attack test --model "$name.attacker" --data ../test --defense "$spec"
	once "$name-fixed" attack test --model none.attacker --data ../test --defense "$spec"
done
grep -H '^  "accuracy"' ./*-retrained.json ./*-fixed.json
