"""What record.py and the tests both do, the first to release 1.0 and the second to this build."""

import inspect
import re
import subprocess
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
RELEASE = HERE / "release-1.0"

# ---- Programs ----

POSITIONS = ["predicted", 1, 2, 3]


def compile_program(name, build, folder):
    """Compiles against the frozen headers alone, and links the library in the folder `build`."""
    source, program = HERE / "programs" / name, folder / name.replace(".", "_")
    if source.suffix == ".f90":
        words = ["mpif90", "-std=f2008", RELEASE / "include/bigfft.f90", source]
    else:
        oracle = subprocess.check_output(["pkg-config", "--cflags", "--libs", "fftw3l"], text=True)
        words = ["mpicc", "-std=gnu11", "-O1", f"-I{RELEASE}/include", source, *oracle.split()]
    words += ["-o", program, f"-L{build}", f"-Wl,-rpath,{build}", "-lbigfft", "-lm"]
    subprocess.run(words, cwd=folder, check=True)
    return program


def positions_command(program, ranks):
    return [program, ranks] if ranks == "predicted" else ["mpirun", "-n", str(ranks), program]


# ---- The command ----

SAMPLES = np.random.default_rng(0).integers(0, 256, (6, 10)).astype(float)

# Between them, these lines have every flag but --help and --version.
COMMANDS = {
    "generated": "--log2n 8 --out-of-place --threads 1 --kernels portable --repeat 2 --verbose",
    "baseline": "--size 60 --compare=sixstep --plan-time 0 --no-shared-memory --verify bins",
    "skipped": "--size 12 --batch 5 --real --compare=sixstep --tune --in-place --verify none",
    "soi": "--log2n 12 --algorithm soi --tolerance 1e-6",
    "accel": "--log2n 12 --accel opencl --accel-length 16 --accel-kernel stockham"
    " --accel-arithmetic native --schedule static --accel-share 0.5 --accel-timeout 100",
    "npy": "--input x.npy --output y.npy --real --layout transposed",
    "raw": "--input x.raw --dtype float64 --shape 6x10 --inverse --precision single --output y.npy",
    "sigmf": "--input x.sigmf-meta --channel 1 --layout cyclic --output y.npy",
    "lowpass": "filter --input x.npy --output y.npy --lowpass 2 --spectrum spectrum.npy",
    "highpass": "filter --input x.npy --output y.npy --highpass 2",
    "devices": "devices",
    "calibrate": "calibrate --log2n 10 --machine machine.json",
    "dry-run": "--dry-run --log2n 36 --ranks 128 --ranks-per-node 2 --memory 256G --link-gbit 200"
    " --algorithm pipeline",
}

# These keys repeat what was asked for, or give the verdict, so their values are frozen too.
FROZEN_VALUES = {"schema", "status", "algorithm", "n", "shape", "batch", "real", "direction"}
FROZEN_VALUES |= {"precision", "layout", "ranks", "nodes", "verify", "verified", "fits"}
FROZEN_VALUES |= {"bigfft_machine", "ranks_per_node", "link_gbit"}
# The keys of these objects are the names of a plan's phases, which a planner is free to change.
BY_PHASE = {"phases", "phase_spread"}
JSON_TYPES = {int: "number", float: "number", bool: "boolean", str: "string", list: "array"}
JSON_TYPES |= {dict: "object", type(None): "null"}


def prepare_command(name, folder):
    """Writes the inputs. Returns the command's words, and variables for its environment."""
    np.save(folder / "x.npy", SAMPLES)
    SAMPLES.tofile(folder / "x.raw")
    SAMPLES.astype("<f8").tofile(folder / "x.sigmf-data")
    header = '{"global": {"core:datatype": "rf64_le", "core:num_channels": 2}}'
    (folder / "x.sigmf-meta").write_text(header)
    # With no OpenCL driver, the run is the same on every machine, and compiles no kernel.
    (folder / "no-drivers").mkdir(exist_ok=True)
    variables = {} if name == "devices" else {"OCL_ICD_VENDORS": str(folder / "no-drivers")}
    return [*COMMANDS[name].split(), "--json"], variables


def outline(value, path=""):
    """Maps the path of every key in a JSON value to its type, or to its value if that is frozen."""
    key = path.rpartition("/")[2]
    if key in FROZEN_VALUES:
        return {path: value}
    found = {path: JSON_TYPES[type(value)]} if path else {}
    if isinstance(value, dict):
        for name, item in value.items():
            found |= outline(item, f"{path}/{'*' if key in BY_PHASE else name}")
    elif isinstance(value, list):
        for item in value:
            found |= outline(item, f"{path}/*")
    return found


def flags_in(text):
    return sorted(set(re.findall(r"(?<![\w-])--[a-z][a-z0-9-]*", text)))


# ---- Python ----


def parameters_of(function):
    """Each as [name, kind, default], where the default is None for a required parameter."""
    return [
        [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)]
        for p in inspect.signature(function).parameters.values()
    ]


def python_names(package):
    """The parameters of functions and methods, the exceptions' bases, and a plan's members."""
    functions, exceptions = {}, {}
    for name in package.__all__:
        value = getattr(package, name)
        if isinstance(value, type) and issubclass(value, BaseException):
            exceptions[name] = [base.__name__ for base in value.__mro__]
        else:
            functions[name] = parameters_of(value)
    with package.Plan(8) as plan:
        members = [name for name in dir(plan) if not name.startswith("_")]
        for name in [*members, "__call__"]:
            if inspect.ismethod(getattr(plan, name)):
                functions[f"Plan.{name}"] = parameters_of(getattr(plan, name))
    return {"functions": functions, "exceptions": exceptions, "plan_members": members}


# ---- Tuning ----

# A tuning file is for one kind of node. hwloc is given the node's description, and the kernels and
# threads are named, so that every machine is that kind.
TUNED_NODE = ["env", f"HWLOC_XMLFILE={HERE / 'node.xml'}"]
TUNED_FLAGS = "--log2n 23 --precision single --out-of-place --kernels portable --threads 1"
TUNED_FLAGS += " --accel none --repeat 1 --json"


def tuned_command(program, *flags):
    """--tune comes last, as Open MPI takes any word after it for a file of its own settings."""
    return ["mpirun", "-n", "2", *TUNED_NODE, program, *TUNED_FLAGS.split(), *flags, "--tune"]
