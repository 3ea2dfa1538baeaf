"""Measured planning, and its files. Whether a run measured shows in whether it wrote the file."""

import pytest

FLAGS = ["--log2n", 23, "--precision", "single", "--repeat", 1, "--accel", "none", "--json"]


def sealed(text):
    code = 0xCBF29CE484222325
    for byte in text.encode():
        code = (code ^ byte) * 0x100000001B3 % 2**64
    return f"{text}end {code:016x}\n"


@pytest.fixture
def run(bigfft, tmp_path):
    def run(*flags):
        record = bigfft(*FLAGS, *flags, ranks=2, XDG_CACHE_HOME=str(tmp_path)).record
        assert record["verified"]
        return record

    return run


def test_a_sound_file_is_used_and_any_other_is_replaced(run, tmp_path):
    untuned = run()
    assert list(tmp_path.iterdir()) == []
    assert run("--tune", "--plan-time", "inf")["errors"] == untuned["errors"]
    (path,) = (tmp_path / "bigfft").iterdir()
    lines = path.read_text().splitlines(keepends=True)
    assert (lines[0], len(lines)) == ("bigfft-tuning 1\n", 7)

    heading = "".join(lines[:3])
    first_format = sealed(
        heading + "".join(line.rsplit(" ", 2)[0] + " 3 0\n" for line in lines[3:6])
    )
    path.write_text(first_format)
    assert run("--tune")["errors"] == untuned["errors"]
    assert path.read_text() == first_format

    stale = sealed(heading.replace("threads", "threads 9"))
    for unsound in (
        stale,
        first_format.replace(" 3 0\n", " 2 0\n"),
        sealed(heading + "1 " * 7 + "99\n"),
    ):
        path.write_text(unsound)
        run("--tune", "--plan-time", 600)
        assert path.read_text() != unsound


def test_planning_that_runs_out_of_time_is_marked_and_not_kept(run, tmp_path):
    assert run("--tune", "--plan-time", 0.001)["plan_cut_short"]
    assert list((tmp_path / "bigfft").iterdir()) == []


@pytest.mark.parametrize(
    ("flags", "rival", "words"),
    [
        ("--no-shared-memory", "0 0 1", "by MPI's all-to-all"),
        ("--log2n 24 --out-of-place", "2 0 0", "on the same chunk"),
    ],
)
def test_the_faster_variant_is_kept_for_later_runs(run, tmp_path, flags, rival, words):
    run(*flags.split(), "--tune", "--plan-time", "inf")
    (path,) = (tmp_path / "bigfft").glob("variant-*")
    lines = path.read_text().splitlines(keepends=True)
    assert (lines[0], len(lines)) == ("bigfft-variant 1\n", 5)
    assert lines[3].strip() in ("0 0 0", rival)
    path.write_text(sealed("".join(lines[:3]) + rival + "\n"))
    assert words in run(*flags.split(), "--verbose")["plan"]
    path.write_text("".join(lines[:3]) + rival + "\nend 0\n")
    assert words not in run(*flags.split(), "--verbose")["plan"]
