#!/bin/sh
# Rewrites models.tsv from the newest LiteLLM package. Needs pip and Go.
set -eu
cd "$(dirname "$0")"
download=$(mktemp -d)
trap 'rm -rf "$download"' EXIT
python3 -m pip download --quiet --no-deps --only-binary :all: --dest "$download" litellm
go run ./refresh "$download"/litellm-*.whl >"$download/models.tsv"
mv "$download/models.tsv" models.tsv
