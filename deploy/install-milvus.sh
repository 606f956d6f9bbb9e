#!/usr/bin/env bash
# Install Milvus standalone, from its makers' wheel, into DIR/milvus.
set -euo pipefail
target="$(realpath -m "${1:?usage: install-milvus.sh DIR}")/milvus"
[ -e "$target/.installed" ] && exit
rm -rf "$target"
"${PYTHON:-python3}" -m pip install --quiet --target "$target/wheel" milvus==2.3.5
# The wheel's own launcher would unpack the server into every data folder, and move to another port on a restart.
PYTHONPATH="$target/wheel" "${PYTHON:-python3}" - "$target" <<'PYTHON'
import sys, milvus
milvus._initialize_data_files(sys.argv[1])
milvus.MilvusServerConfig(data_dir=sys.argv[1]).resolve()
PYTHON
rm -rf "$target"/{wheel,data,logs}
touch "$target/.installed"
