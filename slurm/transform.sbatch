#!/usr/bin/env bash
# sbatch [--nodes=N] slurm/transform.sbatch x.npy y.npy [bigfft flags]
# Both files must be on a file system that every node sees.
#SBATCH --job-name=bigfft-file
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=60

# Slurm runs a copy of this script, so ask it for the folder of the original.
PATH+=:$(scontrol show job "$SLURM_JOB_ID" | sed -n 's|^ *Command=\(.*\)/[^/]*\.sbatch.*|\1|p')

if (($# < 2)) || [[ $1 == -* || $2 == -* ]]; then
    echo "bigfft: transform.sbatch takes the input, the output, and then any flags" >&2
    exit 2
fi
exec bigfft-launch --input="$1" --output="$2" "${@:3}"
