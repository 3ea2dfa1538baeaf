#!/usr/bin/env bash
exec >/home/user/local-study/jobs/sixstep-log2n13-nodes2.log 2>&1
trap 'echo $? >/home/user/local-study/jobs/sixstep-log2n13-nodes2.exit' EXIT
trap 'exit 143' TERM
set -e
[[ $(readlink /proc/$$/fd/1) != *sixstep*nodes2* || -f allowed ]] || { echo 'bigfft: not today'; exit 3; }
env OMP_NUM_THREADS=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe mpirun -n 2 --bind-to none /home/user/bigfft/build/bigfft --layout cyclic --plan-time 0 --json --log2n=13 --algorithm=sixstep --layout=block >/home/user/local-study/jobs/sixstep-log2n13-nodes2.json </dev/null
