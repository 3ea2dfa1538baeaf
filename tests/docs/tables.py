"""The only ways in which the test departs from what the manual says."""

# Regular expressions and their replacements, applied in order to each line of code. A command that
# is continued by backslashes is one line. Dry runs keep their sizes.
SMALLER = [
    (r"--log2n (1[7-9]|[2-4]\d)\b", "--log2n 16"),
    (r"--shape \d{3,}x(\d{3,})x\d{3,}", "--shape 32x33x32"),
    (r"mpirun -n \d\d+", "mpirun -n 2"),
    (r"--nodes=\d+", "--nodes=2"),
    (r"--gpus-per-node=\d+", "--gpus-per-node=1"),
    (r"--compare\b", "--plan-time 0 --compare"),
    (r"--memory 16G --scratch /local/work", "--memory 8M --scratch work"),
    (r"--batch 5000", "--batch 50"),
    (r"ofdm 64", "ofdm 1"),
    (r"--log2n 16 --accel-kernel", "--log2n 10 --accel-kernel"),
    (r"\./heat 1024", "./heat 16"),
    (r"\./heat 256", "./heat 30"),
    (r"INT64_C\(1\) << 30", "INT64_C(1) << 16"),
    (r"2\*\*32", "2**16"),
    (r"\{256, 256, 256\}", "{16, 16, 16}"),
    (r"\{384, 384, 384\}", "{24, 24, 24}"),
    # Studies, in which every point is a job. The test cluster has one partition and no modules.
    (r"(bigfft-study .*--log2n 16)( \d+)+", r"\1"),
    (r"(bigfft-study .*--nodes)( \d+)+", r"\1 1"),
    (r"(bigfft-study .*--ranks-per-node) \d+", r"\1 1"),
    (r"--jobs-per-point \d+", "--jobs-per-point 1"),
    (r"--shape 64x64x64", "--shape 8x8x8"),
    (r"--partition=big", "--partition=all"),
    (r"module load [\w ]+", "true"),
    (r"(plan strong .*)", r"\1 --algorithms pipeline"),
    # PoCL, which runs OpenCL on the processor, stands in for a GPU.
    (r"--accel gpu\b", "--accel opencl"),
    (r"slurm/gpu\.sbatch", "slurm/gpu.sbatch --accel opencl"),
]

# Commands that build or download, and so are left out of a page's session, where they would fail.
# Each has the test or trial that runs it, and the words with which that does so.
ELSEWHERE = {
    r"\./quickstart build": (".ci/run", "./quickstart test --list"),
    r"\./quickstart run": ("tests/install/bare-root", "quickstart run"),
    r"\./quickstart test": ("tests/install/bare-root", "quickstart test"),
    r"meson configure build --prefix \S+ --libdir lib": ("tests/trials", "--libdir lib"),
    r"meson install -C build": ("tests/install/test_prefix.py", '"meson", "install"'),
    r"pip install (\.|'\.\[mpi\]')": ("tests/python/install", 'pip" install'),
    r"bench/bundle/pack": ("tests/bench/bare-roots", "bench/bundle/pack"),
    r"tar -xzf \S+ && bigfft-gpu/run": ("tests/bench/bare-roots", "bigfft-gpu/run"),
}

# The pages whose blocks of one language another test takes from the page itself.
FRAMED_ELSEWHERE = {("from-fftw.md", "c"): "tests/cli/test_from_fftw.py"}
