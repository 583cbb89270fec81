#!/usr/bin/env bash
# Runs the examples whose libraries pin each other out, each in an environment of its own.
# From the top of a clone: make examples, or bash examples/run_isolated.sh [NAME...]
set -euo pipefail

declare -A needs=(
    [rllib_selfplay]="ray[rllib] torch"
    [torchrl_dqn]="torchrl torch"
    [tianshou_dqn]="tianshou torch"
    [minari_dataset]="minari[create,hdf5] pillow"
)
[ $# -gt 0 ] || set -- "${!needs[@]}"
export RAY_USAGE_STATS_ENABLED=0

for name in "$@"; do
    venv="${VENVS:-.venv-examples}/$name"
    read -ra packages <<< "${needs[$name]}"
    [ -x "$venv/bin/pip" ] || "${PYTHON:-python3}" -m venv "$venv"
    "$venv/bin/pip" install --disable-pip-version-check -q -c constraints.txt -e . "${packages[@]}"
    echo "== $name: $("$venv/bin/pip" freeze | grep -iE '^(ray|torchrl|tianshou|minari|gymnasium)=' | xargs)"
    command=("$venv/bin/python" "examples/$name.py")
    if [ "$name" = rllib_selfplay ]; then
        # Ray looks for a route to the outside as it starts, so it gets a network with only loopback.
        isolate=(unshare --map-root-user --net --pid --mount-proc --kill-child)
        command=("${isolate[@]}" sh -c 'ip link set lo up && exec "$@"' - "${command[@]}")
    fi
    "${command[@]}"
done
