#!/usr/bin/env bash
# Leaves .venv/bin/reenact ready to run, with the extras in $1 (such as dev,train).
# Needs no root; can be interrupted and run again.
set -euo pipefail
cd "$(dirname "$0")/.."

say() { echo "setup: $*" >&2; }

# uv ignores pip's configuration, so hand it the user's index and the system's certificates.
# Older versions know the first name, and newer ones only the second.
export UV_NATIVE_TLS=1 UV_SYSTEM_CERTS=1
index=${PIP_INDEX_URL:-$(python3 -m pip config get global.index-url 2>/dev/null || true)}
[ -z "$index" ] || export UV_DEFAULT_INDEX=${UV_DEFAULT_INDEX:-$index}

find_uv() {
    uv=$(command -v uv || echo .tools/bin/uv)
    "$uv" --version >/dev/null 2>&1 && return
    say "downloading the installer uv (MIT or Apache-2.0) into .tools"
    if python3 -m pip --version >/dev/null 2>&1; then
        python3 -m pip install --quiet --upgrade --target .tools uv 2> >(grep -v '^WARNING' >&2)
    else
        curl -LsSf https://astral.sh/uv/install.sh | UV_UNMANAGED_INSTALL=.tools/bin sh
    fi
    uv=.tools/bin/uv
}

# ROS 2's libraries link libpython, so a static build will not do.
suits() {
    "$1" -c 'import os, sys, sysconfig
folders = [sysconfig.get_config_var("LIBDIR"), sys.base_prefix + "/lib"]
sys.exit(sys.version_info[:2] != (3, 12) or not any(os.path.exists(f + "/libpython3.12.so.1.0") for f in folders))
' 2>/dev/null
}

find_python() {
    local candidates=(python3.12 "$(pyenv prefix 3.12 2>/dev/null || true)/bin/python3.12" .tools/python/bin/python3.12)
    # A sourced Jazzy was built for the system's Python.
    [ "${ROS_DISTRO:-}" != jazzy ] || candidates=(/usr/bin/python3.12 "${candidates[@]}")
    for python in "${candidates[@]}"; do
        if suits "$python"; then python=$(command -v "$python") && return; fi
    done
    say "downloading Python 3.12 (PSF licence)"
    if "$uv" python install --no-bin 3.12; then
        python=$("$uv" python find --managed-python --system 3.12)
        suits "$python" && return
    fi
    for conda in micromamba mamba conda; do
        command -v "$conda" >/dev/null || continue
        say "taking it from conda-forge with $conda"
        rm -rf .tools/python
        "$conda" create --yes --quiet --prefix "$PWD/.tools/python" --override-channels -c conda-forge python=3.12
        python=.tools/python/bin/python3.12
        return
    done
    say "found no Python 3.12 with libpython3.12.so.1.0, and could not download one. Install it and run this again."
    exit 1
}

# The stamp is written last, so that an interrupted installation is resumed.
extras=${1:-}
stamp=$({ echo "$PWD"; cat pyproject.toml setup.py package.xml; ls launch/*.py; } | cksum)
if [ "$(cat ".venv/stamp-$extras" 2>/dev/null)" != "$stamp" ] || ! suits .venv/bin/python; then
    find_uv
    if ! suits .venv/bin/python; then
        find_python
        rm -rf .venv
        "$uv" venv --quiet --python "$python" .venv
    fi
    say "installing the Python packages of pyproject.toml (open-source licences) into .venv"
    # One MuJoCo for every checkout, so that their traces verify on each other's machines.
    "$uv" pip install --quiet --python .venv/bin/python --compile-bytecode --reinstall-package reenact \
        -e ".${extras:+[$extras]}" 'mujoco==3.12.0'
    .venv/bin/python -m compileall -q src
    command -v ros2 >/dev/null || ln -sf reenact-ros2 .venv/bin/ros2
    echo "$stamp" >".venv/stamp-$extras"
fi

# This also compiles the IK solver, so that no replay waits for it.
.venv/bin/reenact doctor --fix --quiet
