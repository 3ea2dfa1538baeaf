"""The Python package as a guest in a process: its memory, threads, forks, signals and MPI."""

import sys
import threading

import bigfft as bf
import numpy as np
import pytest
from bigfft import _plan_cache, _routing
from bigfft._transform import Transform
from conftest import error, noise


@pytest.fixture
def python(launch):
    def run(script, **variables):
        outcome = launch(sys.executable, "-c", script, **variables)
        assert (outcome.code, outcome.err) == (0, "")
        return outcome.out

    return run


def kept_plans():
    return [plan for plans in _plan_cache._idle.values() for plan in plans]


def test_the_latest_plans_are_kept_within_the_limit(monkeypatch):
    monkeypatch.setattr(_plan_cache, "LIMIT_BYTES", 8 << 20)
    for n in range(1000, 1060):
        bf.fft(np.ones(n))
    kept = kept_plans()
    assert 1 < len(kept) < 60
    assert sum(plan.workspace_bytes for plan in kept) <= 8 << 20
    assert kept[-1].shape == (1059,)
    bf.fft(np.ones(1059))
    bf.fft(np.ones(262147))  # the plan for this prime is larger than the limit
    assert kept_plans() == kept


def test_the_environment_sets_the_least_size(python, launch):
    script = """import bigfft, numpy
for n in 8, 2**12, 2**20: bigfft.fft(numpy.ones(n, complex))
print(len(bigfft._plan_cache._idle))"""
    for least, plans in ("", 1), ("0", 3), ("4096", 2):
        assert int(python(script, BIGFFT_MIN_POINTS=least)) == plans
    assert "whole number" in launch(sys.executable, "-c", script, BIGFFT_MIN_POINTS="x").err


def test_the_slow_cases_go_to_numpy_unless_there_are_more_threads(monkeypatch):
    monkeypatch.setattr(_routing, "MIN_POINTS", 1 << 15)

    def least_lead(shape, axes, kind="dft", fortran=False):
        lengths = tuple(shape[axis] for axis in axes)
        transform = Transform(axes, lengths, 0, False, False, kind=kind)
        takes = _routing.takes.__wrapped__
        leads = [n for n in (1, 2, 4, 64) if takes(transform, shape, "D", n, fortran)]
        return min(leads, default=None)

    assert least_lead((2**20,), (0,)) == least_lead((1024, 1024), (0,), "dct2") == 1
    assert least_lead((1024, 1024), (1,)) == least_lead((16, 2**16), (0,), fortran=True) == 2
    assert least_lead((16, 2**16), (1,), fortran=True) == 1
    assert least_lead((1009, 1024), (0, 1)) == 4
    assert least_lead((2**20,), (0,), "dct2") is least_lead((2**14,), (0,)) is None


def test_threads_may_call_at_once():
    errors, shared = [], bf.Plan(2000)

    def work(n):
        x, y = noise(n), noise(2000) * n
        errors.extend(error(bf.fft(x), np.fft.fft(x)) for _ in range(20))
        errors.extend(error(shared(y), np.fft.fft(y)) for _ in range(20))

    threads = [threading.Thread(target=work, args=[n]) for n in (3000, 3000, 1009)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(errors) == 120
    assert max(errors) <= 2e-15


def test_a_thread_does_not_wait_for_one_that_is_in_mpi():
    thread = threading.Thread(target=bf.fft, args=[noise(1234)])
    with bf._library.lock:
        thread.start()
        thread.join(60)
        assert not thread.is_alive()


def test_one_process_starts_no_mpi_and_no_daemon(python):
    script = """import bigfft, glob, numpy, os
bigfft.fft(numpy.ones(2**18))
with bigfft.Plan((8, 8), layout="transposed") as plan:
    plan(*plan.arrays())
assert not bigfft.library.bigfft_python_mpi_runs()
del os.environ["OMPI_MCA_ess_singleton_isolated"]
numpy.save("x.npy", numpy.ones(8))
assert bigfft.transform_file("x.npy", "y.npy")["verified"]
assert not any(open(name).read() for name in glob.glob("/proc/self/task/*/children"))"""
    python(script, OMPI_MCA_ess_singleton_isolated="0")


def test_mpi4py_may_start_later_and_end_earlier(python_on_ranks):
    script = """import bigfft, numpy
x = numpy.ones(2**16)
assert bigfft.fft(x)[0] == len(x)
from mpi4py import MPI
assert MPI.COMM_WORLD.allreduce(bigfft.fft(x)[0]) == 2 * len(x)
MPI.Finalize()
assert bigfft.rfft(x)[0] == len(x)"""
    outcome = python_on_ranks(2, "-c", script)
    assert outcome.code == 0, outcome.err


def test_the_program_may_go_on_to_fork_and_to_launch(launch, program):
    script = f"""import bigfft, multiprocessing, numpy, subprocess
def peak(n): return bigfft.rfft(numpy.ones(n))[0].real
peak(2**18)
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map_async(peak, [2**18, 2**19]).get(60) == [2**18, 2**19]
subprocess.run(["mpirun", "-n", "2", {str(program)!r}, "--log2n", "4"], check=True)
assert peak(2**18) == 2**18"""
    for isolated in "01":
        outcome = launch(sys.executable, "-c", script, OMPI_MCA_ess_singleton_isolated=isolated)
        assert outcome.code == 0, outcome.err


def test_a_process_may_fork_and_exit_while_a_thread_plans(python):
    script = """import bigfft, itertools, numpy, os, signal, threading, warnings
warnings.simplefilter("ignore", DeprecationWarning)
def plan_for_ever():
    for n in itertools.count(1000):
        bigfft.fft(numpy.ones(17 * n))
threading.Thread(target=plan_for_ever, daemon=True).start()
for n in range(1, 21):
    if not (child := os.fork()):
        signal.alarm(60)
        os._exit(round(bigfft.fft(numpy.ones(19 * n))[0].real) != 19 * n)
    assert os.waitpid(child, 0)[1] == 0"""
    python(script)


def test_ctrl_c_ends_a_transform_before_its_output_is_written(python):
    """The input is never written, so it takes no memory, and each transform of it is zero."""
    script = """import bigfft, numpy, os, signal, threading, time
x = numpy.zeros((4096, 4093))
y = numpy.ones_like(x)
plan = bigfft.Plan(x.shape, float, axes=[1], kind="dct2", threads=1)
def interrupt():
    while y[0, 0]:
        time.sleep(0.001)
    os.kill(os.getpid(), signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=interrupt).start()
try:
    plan(x, y)
except KeyboardInterrupt:
    print(y[-1, -1])"""
    assert python(script) == "1.0\n"
