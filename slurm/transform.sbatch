#!/usr/bin/env bash
# sbatch [--nodes=N] slurm/transform.sbatch x.npy y.npy [bigfft flags]
# Both files must be on a file system that every node sees. A file that is transformed out of core
# may take longer than the time limit: the job then saves its work, and requeues itself.
#SBATCH --job-name=bigfft-file
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=60
#SBATCH --signal=B:USR1@60
#SBATCH --requeue
#SBATCH --open-mode=append

# Slurm runs a copy of this script, so ask it for the folder of the original.
PATH+=:$(scontrol show job "$SLURM_JOB_ID" | sed -n 's|^ *Command=\(.*\)/[^/]*\.sbatch.*|\1|p')

if (($# < 2)) || [[ $1 == -* || $2 == -* ]]; then
    echo "bigfft: transform.sbatch takes the input, the output, and then any flags" >&2
    exit 2
fi

# Slurm signals only this shell, and the launcher passes the signal on to the ranks. A trap ends a
# wait early, with a status above 128, so the status is that of a wait that no trap has ended.
bigfft-launch --input="$1" --output="$2" "${@:3}" &
launcher=$!
trap 'signalled=yes; kill -USR1 "$launcher"' USR1
trap 'signalled=yes; cancelled=yes; kill -TERM "$launcher"' TERM
signalled=yes cancelled=''
while [[ $signalled ]]; do
    signalled=''
    wait "$launcher"
    status=$?
done

# Exit code 75 means that the work is saved. A job that was cancelled stays so.
if ((status == 75)) && [[ ! $cancelled ]]; then
    scontrol requeue "$SLURM_JOB_ID" ||
        echo "bigfft: Slurm does not requeue this job; submit it again, and it resumes" >&2
fi
exit "$status"
