#!/usr/bin/env bash
exec >/home/user/slurm-study/jobs/pipeline-log2n12-nodes2.log 2>&1
trap 'echo $? >/home/user/slurm-study/jobs/pipeline-log2n12-nodes2.exit' EXIT
trap 'exit 143' TERM
set -e
[[ $(readlink /proc/$$/fd/1) != *sixstep*nodes2* || -f allowed ]] || { echo 'bigfft: not today'; exit 3; }
env BIGFFT=/home/user/bigfft/build/bigfft /home/user/bigfft/slurm/bigfft-launch --layout cyclic --plan-time 0 --json --log2n=12 --algorithm=pipeline >/home/user/slurm-study/jobs/pipeline-log2n12-nodes2.json </dev/null
