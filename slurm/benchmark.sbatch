#!/usr/bin/env bash
# sbatch [--nodes=N] slurm/benchmark.sbatch [bigfft flags]
# Without flags: at least 2^26 points a node, beside both baselines.
#SBATCH --job-name=bigfft
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=30

# Slurm runs a copy of this script, so ask it for the folder of the original.
PATH+=:$(scontrol show job "$SLURM_JOB_ID" | sed -n 's|^ *Command=\(.*\)/[^/]*\.sbatch.*|\1|p')

log2n=26
while ((1 << (log2n - 26) < SLURM_JOB_NUM_NODES)); do ((++log2n)); done
(($#)) || set -- --log2n "$log2n" --compare
exec bigfft-launch "$@"
