#!/usr/bin/env bash
# Install grpcurl from conda-forge into DIR/grpcurl. Needs micromamba.
set -euo pipefail
target="$(realpath -m "${1:?usage: install-grpcurl.sh DIR}")/grpcurl"
[ -e "$target/.installed" ] && exit
rm -rf "$target"
micromamba create --yes --quiet --prefix "$target" --override-channels --channel conda-forge grpcurl
touch "$target/.installed"
