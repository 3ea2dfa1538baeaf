#!/usr/bin/env bash
exec >/home/user/slurm-study/jobs/calibration.log 2>&1
trap 'echo $? >/home/user/slurm-study/jobs/calibration.exit' EXIT
trap 'exit 143' TERM
set -e
[[ $(readlink /proc/$$/fd/1) != *sixstep*nodes2* || -f allowed ]] || { echo 'bigfft: not today'; exit 3; }
env BIGFFT=/home/user/bigfft/build/bigfft /home/user/bigfft/slurm/bigfft-launch calibrate --log2n=12 >/home/user/slurm-study/jobs/calibration.json </dev/null
