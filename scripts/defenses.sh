#!/usr/bin/env bash
# Measures each defence against a retrained aligned, for docs/results.md. It takes about 45 minutes on one core.
#
#   scripts/defenses.sh WANG14_FOLDER WORK_FOLDER MODELS_FOLDER
#
# MODELS_FOLDER is the work folder of online.sh.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
models=$(realpath "$3")
enter defenses
ln -sf "$models"/{online,palette-84,surakav}.model .

pooled=frugal-online:model=online.model,profile=pooled
for spec in none regulator front:n=2000 online.model "$pooled" tamaraw wtf-pad cs-buflo palette-84.model surakav.model random; do
	name=${spec%%[:.]*}
	once "$name-train" attack train --data ../train --defense "$spec" --epochs 16 --out "$name.attacker" --force
	once "$name-retrained" attack test --model "$name.attacker" --data ../test --defense "$spec"
	once "$name-fixed" attack test --model none.attacker --data ../test --defense "$spec"
done
grep -H '^  "accuracy"' ./*-retrained.json ./*-fixed.json
