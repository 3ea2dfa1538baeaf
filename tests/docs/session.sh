#!/usr/bin/env bash
# The start of every page's session. These are functions, so that the programs which a page starts,
# such as bigfft-study, do not see them.
set -Eeo pipefail
trap 'echo "failed: $BASH_COMMAND" >&2' ERR

refuse() {
    echo "$1 may not run here; list it in ELSEWHERE of tests/docs/tables.py" >&2
    return 1
}
pip() { refuse pip; }
meson() { refuse meson; }
micromamba() { refuse micromamba; }
apt-get() { refuse apt-get; }

# Fails unless the job succeeds. sbatch --wait itself looks only after 2, 10 and 42 seconds.
submit_and_wait() {
    local job
    job=$(command sbatch --parsable "${@/#--wait/--parsable}")
    while [[ $(squeue --noheader --jobs="$job") ]]; do sleep 0.1; done
    [[ $(scontrol show job "$job") == *JobState=COMPLETED* ]] || {
        cat "$(scontrol show job "$job" | sed -n 's/^ *StdOut=//p')" >&2
        return 1
    }
}

# Without the test cluster, a job's script runs here, on stand-ins for scontrol and bigfft-launch.
run_job_here() {
    local log=slurm-1.out
    while [[ $1 == -* ]]; do
        [[ $1 != --output=* ]] || log=${1#*=}
        shift
    done
    PATH=$STAND_INS:$PATH SLURM_JOB_ID=1 SLURM_JOB_NUM_NODES=2 bash "$@" >"$log"
}

if [[ $BIGFFT_CLUSTER ]]; then
    sbatch() { submit_and_wait "$@"; }
else
    PATH=$STAND_INS:$PATH # so that no job reaches a real Slurm that this machine may have
    sbatch() { run_job_here "$@"; }
    tests/slurm/cluster() { echo "skipped, since namespaces are not allowed: cluster $*"; }
fi

# A walk-through must itself allow root and more ranks than cores, and finds bigfft only in build/.
as_new_user() {
    unset OMPI_ALLOW_RUN_AS_ROOT OMPI_ALLOW_RUN_AS_ROOT_CONFIRM
    unset OMPI_MCA_rmaps_base_oversubscribe PRTE_MCA_rmaps_default_mapping_policy
}

# All else may take an installed bigfft and the files of inputs.py for granted.
as_settled_user() {
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    export PATH=$PREFIX/bin:$PATH PKG_CONFIG_PATH=$PREFIX_PKG_CONFIG CMAKE_PREFIX_PATH=$PREFIX
    cp -r "$INPUTS"/. .
}
