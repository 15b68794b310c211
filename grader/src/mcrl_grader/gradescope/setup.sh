#!/usr/bin/env bash
set -euo pipefail
root="${AUTOGRADER_ROOT:-/autograder}"

apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install -y libseccomp2 python3-venv tzdata
python3 -m venv "$root/bootstrap"
"$root/bootstrap/bin/pip" install uv
# The Python that the assignment was vetted on. uv lacks a few patch releases.
version="$(cat "$root/source/python-version")"
"$root/bootstrap/bin/uv" venv --python "$version" "$root/venv" ||
  "$root/bootstrap/bin/uv" venv --python "${version%.*}" "$root/venv"
"$root/bootstrap/bin/uv" pip install --compile-bytecode --python "$root/venv/bin/python" \
  --requirement "$root/source/requirements.txt"
