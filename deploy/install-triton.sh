#!/bin/sh
# Install Triton's server, with its Python backend and ONNX Runtime, under DIR/triton. Needs Linux on x86-64.
set -eu
target=${1:?usage: install-triton.sh DIR}/triton
[ -e "$target/.installed" ] && exit 0

"${PYTHON:-python3}" -m venv --clear "$target"
"$target/bin/pip" install --quiet --no-deps nvidia-pytriton==0.7.0
# With numpy 2, this backend's models report ready and return empty tensors.
"$target/bin/pip" install --quiet --no-warn-conflicts 'numpy<2' 'onnxruntime==1.32.*' safetensors

version=$("$target/bin/python" -c 'import sysconfig; print(sysconfig.get_python_version())')
server=$target/lib/python$version/site-packages/pytriton/tritonserver
cp "$server/python_backend_stubs/$version/triton_python_backend_stub" "$server/backends/python/"
touch "$target/.installed"
