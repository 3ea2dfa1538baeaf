#!/usr/bin/env bash
# Runs a program on Oclgrind's simulated device, and fails on any report; Oclgrind itself does not.
set -euo pipefail
command -v oclgrind >/dev/null || {
    echo "skipped: Oclgrind is not installed"
    exit 77
}
log=$(mktemp)
trap 'rm -f "$log"' EXIT
oclgrind --data-races --uniform-writes --local-mem-size 1048576 --log "$log" "$@" | tee /dev/stderr | grep 'on Oclgrind' >/dev/null
cat "$log"
[[ ! -s $log ]]
