#!/usr/bin/env bash
# Install PostgreSQL from conda-forge into DIR/postgres. Needs micromamba.
set -euo pipefail
target="$(realpath -m "${1:?usage: install-postgres.sh DIR}")/postgres"
[ -e "$target/.installed" ] && exit
rm -rf "$target"
micromamba create --yes --quiet --prefix "$target" --override-channels --channel conda-forge postgresql
touch "$target/.installed"
