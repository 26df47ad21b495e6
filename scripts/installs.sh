#!/usr/bin/env bash
# Installs the last commit as a new user would: with an empty home folder and no caches. It needs Go, g++, git and
# micromamba, about 6 GB of disk, and a Go proxy and conda-forge to download from.
#
#   scripts/installs.sh WORK_FOLDER [STEP...]
#
# The steps are the functions below, by default all of them. They share the home folder in WORK_FOLDER, which "readme" fills.
set -euo pipefail
steps=(readme tests setups zip_and_git embed examples cross python)
repository=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
work=$(realpath -m "${1:?give a work folder}")
shift
# Go's caches take a version never to change, so each commit gets its own.
module=github.com/frugal-wf/frugal version=v0.0.1-g$(git -C "$repository" rev-parse --short HEAD)

# Of the environment, only the programs and the way to the network stay.
if [[ $HOME != "$work/home" ]]; then
	mapfile -t network < <(env | grep -E '^(GOPROXY|GOSUMDB|GOTOOLCHAIN|SSL_CERT_\w+|CURL_CA_BUNDLE|(HTTPS?|NO)_PROXY|(https?|no)_proxy)=')
	exec env -i HOME="$work/home" PATH="$work/home/go/bin:$PATH" "${network[@]}" bash "${BASH_SOURCE[0]}" "$work" "$@"
fi

fail() { echo "FAILED: $*" >&2 && exit 1; }

# enter NAME moves to an empty folder.
enter() { rm -rf "${work:?}/$1" && mkdir "$work/$1" && cd "$work/$1"; }

# block LANGUAGE PAGE N prints a page's N-th block of code in that language.
block() { awk -v fence='```'"$1" -v n="$3" '/^```$/ { on = 0 } on; $0 == fence && ++seen == n { on = 1 }' "$work/checkout/$2"; }

# publish serves the commit as a module zip. Go then needs no network: its own downloads serve the dependencies.
publish() {
	local served=$work/proxy/$module/@v
	(cd "$work/checkout" && go mod download all && git checkout --quiet go.sum)
	mkdir -p "$served"
	git -C "$work/checkout" archive --format zip --prefix "$module@$version/" HEAD >"$work/archive.zip"
	zip --quiet --delete "$work/archive.zip" '*/' --out "$served/$version.zip" # a module zip lists no folders
	cp "$work/checkout/go.mod" "$served/$version.mod"
	echo "{\"Version\": \"$version\"}" >"$served/$version.info"
	echo "$version" >"$served/list"
	export GOPROXY=file://$work/proxy,file://$HOME/go/pkg/mod/cache/download GOSUMDB=off
	forget_module
}

forget_module() {
	local cache=$HOME/go/pkg/mod
	[[ -e $cache/$module@$version ]] && chmod -R u+w "$cache/$module@$version"
	rm -rf "${cache:?}/$module@$version" "$cache/cache/download/$module" "$cache/cache/vcs" "$HOME/go/bin/frugal"
}

# Set-up meets a read-only and a full disk, is killed at random moments, and then runs twice at once.
setups() {
	cd "$work/checkout"
	go install ./cmd/frugal
	enter setups
	export FRUGAL_HOME=$PWD/cache
	mkdir cache
	for fault in 'ro:read-only file system' 'size=1m:no space left'; do
		unshare -rm sh -c "mount -t tmpfs -o ${fault%:*} disk cache && frugal setup" 2>log && fail "set-up succeeded with ${fault%:*}"
		grep -io "${fault#*:}" log | sort -u || fail "the error does not name the cause: $(cat log)"
	done
	for _ in 1 2 3; do
		timeout --signal KILL $((1 + RANDOM % 12)) frugal setup && break
	done
	rm -f cache/shim/*.so # so that there is work left, if no kill came in time
	frugal setup --json >first.json &
	frugal setup --json >second.json
	wait $!
	[[ $(cat first.json second.json | grep -c '"compiled": true') == 1 ]] || fail "two set-ups did not compile exactly once"
	frugal attack test --model "$work/checkout/testdata/stored/network-v1.model" --data "$work/checkout/testdata/stored/traces.npz"
	rm -rf cache
}

readme() {
	cd "$work/checkout"
	go run ./cmd/frugal demo
}

tests() {
	cd "$work/checkout"
	go test ./...
}

zip_and_git() {
	publish
	enter outside
	go install "$module/cmd/frugal@$version"
	frugal version | grep -F "$version"
	cp "$HOME/go/bin/frugal" from-zip

	forget_module
	git config --global "url.file://$work/checkout.insteadOf" "https://$module"
	GONOPROXY=$module GIT_ALLOW_PROTOCOL=file go install "$module/cmd/frugal@$version"
	# A program holds the hash of its module, so equal bytes mean that one run of the demo stands for both.
	cmp from-zip "$HOME/go/bin/frugal"

	frugal completion bash >completion.bash
	bash -c 'source completion.bash && complete -p frugal'
	frugal demo
}

embed() {
	publish
	enter mine
	block go docs/guides/embedding.md 1 >main.go
	go mod init example.com/mine
	go mod tidy
	go build
	rm -f "$HOME"/.cache/frugal/shim/*.so
	./mine 2>log && fail "it ran without set-up"
	grep -F "go run $module/cmd/frugal@$version setup" log
	go run github.com/frugal-wf/frugal/cmd/frugal@latest setup
	./mine

	enter pure
	cp "$work/checkout/examples/estimate/main.go" .
	go mod init example.com/pure
	go mod tidy
	go mod vendor
	CGO_ENABLED=0 go build
	FRUGAL_HOME=$PWD/none ./pure
}

examples() {
	cd "$work/checkout"
	go run ./examples/train
	CGO_ENABLED=0 go run ./examples/estimate
	go run ./examples/ownattack
	go run ./examples/ownreward
	go run ./examples/owndefense
	go run ./examples/evaluate comparison
}

cross() {
	cd "$work/checkout"
	for target in {linux,darwin,windows}/{amd64,arm64}; do
		export GOOS=${target%/*} GOARCH=${target#*/}
		CGO_ENABLED=0 go build ./dataset/... ./defenses/... ./online/... ./estimator ./transport/...
		CGO_ENABLED=0 go build ./cmd/frugal-pt
		echo "built for $target"
	done
}

# Python opens a model as docs/model-files.md says, and frugal accepts the checksum that it writes.
python() {
	enter python
	micromamba create --yes --quiet --prefix "$PWD/env" --override-channels --channel conda-forge safetensors numpy
	cp "$work/checkout/testdata/stored/forest-v1.model" model.safetensors
	LC_ALL=C sed -E 's/"crc32":"[0-9a-f]{8}"/"crc32":"00000000"/' model.safetensors >edited.safetensors
	{ block python docs/model-files.md 1 && block python docs/model-files.md 2 && echo 'assert labels == ["0", "1"]'; } | env/bin/python
	cmp model.safetensors edited.safetensors
}

mkdir -p "$HOME"
rm -rf "$work/checkout"
git clone --quiet --no-tags "$repository" "$work/checkout"
git -C "$work/checkout" tag "$version"
(($#)) || set -- "${steps[@]}"
for step; do
	[[ " ${steps[*]} " == *" $step "* ]] || fail "the steps are ${steps[*]}, not $step"
	printf '\n== %s\n' "$step"
	time ("$step")
done
echo "passed: $*"
