"""Makes release-1.0/ from a checkout of that release, built in its folder build/.

    python3 tests/compatibility/record.py CHECKOUT [PART...]

The parts are interfaces, positions, tuning and cluster; by default all. The last needs root.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import promises
from promises import RELEASE

CHECKOUT = Path(sys.argv[1]).resolve()
BUILD = CHECKOUT / "build"
STUDY = CHECKOUT / "slurm/bigfft-study"


def run(*words, code=0, **variables):
    words = [str(word) for word in words]
    done = subprocess.run(words, env=os.environ | variables, stdout=subprocess.PIPE, text=True)
    if done.returncode != code:
        sys.exit(f"{' '.join(words)} ended with {done.returncode}, not {code}")
    return done.stdout


def emptied(name):
    shutil.rmtree(RELEASE / name, ignore_errors=True)
    (RELEASE / name).mkdir(parents=True)
    return RELEASE / name


def save_json(name, entries):
    """An entry a line keeps the file short, and a difference readable."""
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items()]
    (RELEASE / name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def interfaces(work):
    shutil.copytree(CHECKOUT / "include", emptied("include"), dirs_exist_ok=True)
    usage = run(STUDY, "--help").partition("\n\n")[0]  # the rest quotes other programs' flags
    helps = {"bigfft": run(BUILD / "bigfft", "--help"), "bigfft-study": usage}
    save_json("flags.json", {name: promises.flags_in(text) for name, text in helps.items()})

    outlines = {}
    for name in promises.COMMANDS:
        words, variables = promises.prepare_command(name, work)
        lines = run(BUILD / "bigfft", *words, **variables).splitlines()
        outlines[name] = [promises.outline(json.loads(line)) for line in lines]
    save_json("records.json", outlines)

    script = "import bigfft, json, promises; print(json.dumps(promises.python_names(bigfft)))"
    names = run(sys.executable, "-c", script, PYTHONPATH=f"{BUILD / 'python'}:{promises.HERE}")
    save_json("python.json", json.loads(names))


def positions(work):
    program, folder = promises.compile_program("positions.c", BUILD, work), emptied("positions")
    for ranks in promises.POSITIONS:
        (folder / f"{ranks}.txt").write_text(run(*promises.positions_command(program, ranks)))


def tuning(work):
    run(*promises.tuned_command(BUILD / "bigfft", "--plan-time", "inf"))
    (path,) = (work / "cache/bigfft").glob("tuning-*")
    shutil.copy(path, emptied("tuning"))


def keep_study(work, name):
    """Leaves out the plots, and replaces this machine's paths with those of an imagined user."""
    folder = emptied(name)
    (folder / "jobs").mkdir()
    for path in (work / name).rglob("*"):
        if path.is_file() and path.suffix not in (".png", ".pdf"):
            content = path.read_bytes().replace(bytes(work), b"/home/user")
            content = content.replace(bytes(CHECKOUT), b"/home/user/bigfft")
            (folder / path.relative_to(work / name)).write_bytes(content)


def cluster(work):
    """On the test cluster, whose hosts are named hub and n1 to n4 on any machine."""
    script = CHECKOUT / "tests/slurm/cluster"
    os.environ["BIGFFT_CLUSTER"] = str(work / "cluster")
    # One point of each study fails, so that there is something to resume.
    refusal = "[[ $(readlink /proc/$$/fd/1) != *sixstep*nodes2* || -f allowed ]] ||"
    refusal += " { echo 'bigfft: not today'; exit 3; }"
    points = ["--log2n", 12, "--nodes", 1, 2, "--algorithms", "pipeline", "sixstep"]
    points += ["--setup", refusal]
    flags = ["--", "--layout", "cyclic", "--plan-time", 0]
    run(script, "up")
    try:
        calibrate = ["calibrate", "--log2n", 16, "--machine", "machine.json"]
        job = ["sbatch", "--wait", "--nodes=2", CHECKOUT / "slurm/benchmark.sbatch", *calibrate]
        run(script, "run", *job)
        shutil.copy(work / "machine.json", RELEASE)
        for name, options in {
            "slurm-study": ["--time", 20, "--sbatch-arg", "--partition=all"],
            "local-study": ["--local", "--kind", "weak"],
        }.items():
            run(script, "run", STUDY, "run", name, *points, *options, *flags, code=1)
            keep_study(work, name)
    finally:
        run(script, "down")


with tempfile.TemporaryDirectory() as temporary:
    os.chdir(temporary)
    os.environ |= {
        "BIGFFT": str(BUILD / "bigfft"),
        "XDG_CACHE_HOME": f"{temporary}/cache",
        "PYTHONDONTWRITEBYTECODE": "1",
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
    }
    parts = {part.__name__: part for part in (interfaces, positions, tuning, cluster)}
    for name in sys.argv[2:] or parts:
        parts[name](Path(temporary))
