#!/usr/bin/env bash
# Install SeaweedFS, an S3 server, from conda-forge into DIR/s3. Needs micromamba.
set -euo pipefail
target="$(realpath -m "${1:?usage: install-s3.sh DIR}")/s3"
[ -e "$target/.installed" ] && exit
rm -rf "$target"
micromamba create --yes --quiet --prefix "$target" --override-channels --channel conda-forge seaweedfs
touch "$target/.installed"
