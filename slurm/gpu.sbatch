#!/usr/bin/env bash
# sbatch [--nodes=N] [--gpus-per-node=G] slurm/gpu.sbatch [bigfft flags]
# Each GPU gets a rank, unless the job names its tasks. Every rank sees all GPUs of its node, and
# bigfft gives it the nearest.
#SBATCH --job-name=bigfft-gpu
#SBATCH --gpus-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=30

# Slurm runs a copy of this script, so ask it for the folder of the original.
PATH+=:$(scontrol show job "$SLURM_JOB_ID" | sed -n 's|^ *Command=\(.*\)/[^/]*\.sbatch.*|\1|p')

(($#)) || set -- --log2n 30
export BIGFFT_RANK_PER=${BIGFFT_RANK_PER:-gpu}
exec bigfft-launch --accel gpu "$@"
