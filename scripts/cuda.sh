#!/usr/bin/env bash
# Checks and times the CUDA path, on a machine with a GPU and after `frugal setup --cuda`. `go test ./...` uses the GPU too.
#
#   scripts/cuda.sh WANG14_FOLDER WORK_FOLDER GOODSAMPLE_X.pkl [YARDSTICK...]
#
# YARDSTICK is a command that takes an attack's name, and prints PyTorch's traces per second on the same card.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
goodsample=$(realpath "$3")
enter cuda

figure() { awk -v key="  \"$2\":" 'index($0, key) == 1 { print $2 + 0 }' "$1.json"; }

once df attack train --attack df --data ../train --out df.model --force --device cuda
echo "DF trains at $(figure df traces_per_second) traces/s"
(($# > 3)) && "${@:4}" df

for device in cpu cuda; do
	once "test-$device" attack test --model df.model --data ../test --device "$device" --precision float32
done
once test-fast attack test --model df.model --data ../test --device cuda
echo "accuracy: processor $(figure test-cpu accuracy), GPU $(figure test-cuda accuracy), GPU in bfloat16 $(figure test-fast accuracy)"
[[ $(figure test-cpu accuracy) == "$(figure test-cuda accuracy)" ]]

start=$SECONDS
once agent train --data "$goodsample" --out agent.frugal --force --device cuda
echo "FRUGAL takes $((SECONDS - start)) s, $(figure agent policy_seconds) of them for $(figure agent steps) steps"
