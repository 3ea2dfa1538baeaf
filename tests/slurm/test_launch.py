"""What bigfft-launch asks for on nodes that the test cluster lacks, with stand-ins for Slurm."""

import re

import pytest
from conftest import ROOT
from stand_ins import path_with

# SHAPES has each node's NUMA domains, sockets, cores and threads a core, then perhaps its GPUs.
# A login node has one core.
LSCPU = r"""
read -ra shapes <<<"$SHAPES"
shape=${SLURM_NODEID:+${shapes[SLURM_NODEID]}}
IFS=: read -r domains sockets cores threads _ <<<"${shape:-1:1:1:1}"
echo "# ${1#*=}"
for ((cpu = 0; cpu < cores * threads; cpu++)); do
    CORE=$((cpu % cores)) NODE=$((CORE * domains / cores)) SOCKET=$((CORE * sockets / cores))
    line=${1#*=} line=${line/CORE/$CORE} line=${line/NODE/$NODE}
    echo "${line/SOCKET/$SOCKET}"
done
"""
# It prints the launch of the program, and runs any other command on each node, the last one first.
SRUN = r"""
[[ $1 != --mpi=list ]] || exec echo pmi2 pmix
[[ " $* " != *" program "* ]] || exec echo "$@"
[[ ! $SLURM_IS_BROKEN ]] || exit 1
while [[ $1 == -* ]]; do shift; done
read -ra shapes <<<"$SHAPES"
for ((node = SLURM_JOB_NUM_NODES - 1; node >= 0; node--)); do
    IFS=: read -r _ _ _ _ gpus <<<"${shapes[node]}"
    SLURM_NODEID=$node SLURM_GPUS_ON_NODE=$gpus "$@"
done
"""
MPIRUN = 'if [[ $1 == --version ]]; then echo "$MPI"; else echo "$*"; fi'
SCONTROL = f"echo '   Command={ROOT}/slurm/gpu.sbatch'"


@pytest.fixture
def start(launch, tmp_path):
    path = path_with(tmp_path / "bin", lscpu=LSCPU, srun=SRUN, mpirun=MPIRUN, scontrol=SCONTROL)

    def run(
        shapes, cpus, job="", launcher="srun", mpi="Open MPI", script="bigfft-launch", **variables
    ):
        variables |= dict(f"SLURM_{word}".split("=") for word in job.split())
        variables |= {"SLURM_JOB_NUM_NODES": str(len(shapes.split())), "SHAPES": shapes}
        variables |= {"SLURM_JOB_CPUS_PER_NODE": cpus, "BIGFFT_LAUNCHER": launcher, "MPI": mpi}
        return launch("bash", ROOT / "slurm" / script, PATH=path, BIGFFT="program", **variables)

    return run


BIG, SMALL, THREADED = "4:2:16:1", "2:1:8:1", "4:2:16:2"
# The nodes, their CPUs and the job's variables; then ranks, ranks a node, CPUs and cores a rank.
JOBS = {
    "nodes unlike the login node": (f"{BIG} {BIG}", "16(x2)", "", (8, 4, 4, 4)),
    "a small last node": (f"{BIG} {BIG} {SMALL}", "16(x2),8", "", (6, 2, 4, 4)),
    "a small first node": (f"{SMALL} {BIG} {BIG}", "8,16(x2)", "", (6, 2, 4, 4)),
    "fewer CPUs than domains": (f"{BIG} {BIG}", "16,2", "", (4, 2, 1, 1)),
    "hardware threads": (THREADED, "32", "", (4, 4, 8, 4)),
    "hardware threads on one node": (f"{BIG} {THREADED}", "16,32", "", (8, 4, 4, 2)),
    "forbidden hardware threads": (THREADED, "32", "THREADS_PER_CORE=1", (4, 4, 4, 4)),
    "cores that do not divide": ("4:2:6:2", "12", "", (4, 4, 3, 1)),
    "many CPUs a task": (f"{BIG} {BIG}", "16(x2)", "CPUS_PER_TASK=8", (4, 2, 8, 8)),
    "few CPUs a task": (BIG, "16", "CPUS_PER_TASK=3", (5, 5, 3, 3)),
    "tasks a node": (f"{BIG} {BIG}", "16(x2)", "NTASKS_PER_NODE=8", (16, 8, 2, 2)),
    "tasks a node, and CPUs": (BIG, "16", "NTASKS_PER_NODE=2 CPUS_PER_TASK=3", (2, 2, 3, 3)),
    "tasks a socket": (BIG, "16", "NTASKS_PER_SOCKET=1", (2, 2, 8, 8)),
    "tasks before tasks a node": (BIG, "16", "NTASKS=2 NTASKS_PER_NODE=8", (2, 2, 8, 8)),
    "tasks in uneven parts": (f"{BIG} {BIG}", "6,2", "NTASKS=8 TASKS_PER_NODE=6,2", (8, 0, 1, 1)),
    "odd tasks": (f"{BIG} {BIG}", "16(x2)", "NTASKS=3 TASKS_PER_NODE=2,1", (3, 0, 8, 8)),
}


@pytest.mark.parametrize("case", JOBS)
def test_the_ranks_fit_every_node(start, case):
    *job, (ranks, per_node, cpus, cores) = JOBS[case]
    asked = dict(re.findall(r"--([\w-]+)=(\d+)", start(*job).out))
    assert int(asked["ntasks"]) == ranks
    assert int(asked.get("ntasks-per-node", 0)) == per_node
    assert int(asked["cpus-per-task"]) == cpus
    mapping = f"ppr:{per_node}:node" if per_node else "slot"
    assert f"-n {ranks} --map-by {mapping}:PE={cores} " in start(*job, "mpirun").out


# As JOBS, with the ranks and the CPUs a rank.
GPU_JOBS = {
    "more GPUs than domains": (f"{BIG}:8 {BIG}:8", "16(x2)", "", (16, 2)),
    "one GPU": (f"{BIG}:1", "16", "", (1, 16)),
    "a node with fewer GPUs": (f"{BIG}:8 {BIG}:3", "16(x2)", "", (6, 5)),
    "more GPUs than CPUs": (f"{BIG}:8", "2", "", (2, 1)),
    "GPUs that Slurm does not count": (BIG, "16", "", (4, 4)),
    "few CPUs a task": (f"{BIG}:2", "16", "CPUS_PER_TASK=3", (2, 3)),
    "many CPUs a task": (f"{BIG}:8", "16", "CPUS_PER_TASK=8", (2, 8)),
    "tasks": (f"{BIG}:8", "16", "NTASKS=2", (2, 8)),
    "tasks a node": (f"{BIG}:2", "16", "NTASKS_PER_NODE=8", (8, 2)),
    "tasks a socket": (f"{BIG}:1", "16", "NTASKS_PER_SOCKET=1", (2, 8)),
}


@pytest.mark.parametrize("case", GPU_JOBS)
def test_each_gpu_gets_a_rank_unless_the_job_names_its_tasks(start, case):
    *job, (ranks, cpus) = GPU_JOBS[case]
    launched = start(*job, script="gpu.sbatch").out
    assert f"--ntasks={ranks} " in launched
    assert f"--cpus-per-task={cpus} " in launched
    assert launched.endswith("program --accel gpu --log2n 30\n")


def test_gpus_count_only_where_asked(start):
    job = f"{BIG}:8", "16"
    assert "--ntasks=4 " in start(*job).out
    assert "--ntasks=4 " in start(*job, script="gpu.sbatch", BIGFFT_RANK_PER="numa").out
    start(*job, BIGFFT_RANK_PER="core").assert_refused(2, "takes numa or gpu")


def test_mpich_gets_the_same_ranks(start):
    assert start(THREADED, "32", "", "", "HYDRA").out == "-n 4 -ppn 4 -bind-to core:4 program\n"
    uneven = start(*JOBS["odd tasks"][:3], "", "HYDRA")
    assert uneven.out == "-n 3 -bind-to core:8 program\n"


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_nothing_starts_if_a_node_does_not_answer(start, launcher):
    outcome = start(f"{BIG} 0:0:0:0", "16(x2)", "", launcher)
    outcome.assert_refused(2, "only 1 of the job's 2 nodes; install lscpu")
    assert not outcome.out


@pytest.mark.parametrize(
    ("launcher", "mpi", "placement"),
    [
        ("mpirun", "Open MPI", "--map-by ppr:4:node:PE=4 --bind-to core"),
        ("", "HYDRA", "-ppn 4 -bind-to core:4"),
    ],
)
def test_mpirun_needs_no_working_srun(start, launcher, mpi, placement):
    outcome = start(f"{BIG} {BIG}", "16(x2)", "IS_BROKEN=1", launcher, mpi)
    assert (outcome.code, outcome.out) == (0, f"-n 8 {placement} program\n")
    assert outcome.err.startswith("bigfft: warning: srun reached no node")


def test_a_broken_srun_points_to_mpirun(start):
    start(BIG, "16", "IS_BROKEN=1", "").assert_refused(2, "set BIGFFT_LAUNCHER=mpirun")
