"""Many files in one launch."""

import json
import os
from pathlib import Path

import bigfft as bf
import numpy as np
import pytest
from conftest import INF, error, noise

pytestmark = pytest.mark.usefixtures("_in_own_folder")


def save(lengths):
    """Makes files that all differ, and returns their names."""
    names = [f"{i}.npy" for i in range(len(lengths))]
    for i, length in enumerate(lengths):
        np.save(names[i], noise(length) + i)
    return names


def check(names):
    assert sorted(os.listdir("out")) == sorted(names)
    for name in names:
        assert error(np.load(f"out/{name}"), np.fft.fftn(np.load(name))) <= 2e-15


def test_ranks_divide_the_files_and_go_on_after_bad_ones(bigfft):
    names = save([64, 100, 64, 100, 64, 100, 64, 100, 64])
    np.save("nan.npy", np.full(64, np.nan, complex))
    given = [*names[:2], "gone.npy", *names[2:], "nan.npy"]
    outcome = bigfft("--output-dir", "out", *given, "--json", "--verify", "full", ranks=2)
    outcome.assert_refused(2, "2 of 11 files failed, first 'gone.npy': cannot read")
    check(names)
    records = outcome.records
    assert [record["input"] for record in records] == given
    assert "is NaN" in records[-1]["reason"]
    for record in records:
        good = record["input"] in names
        assert record["status"] == ("ok" if good else "failed")
        assert record["output"] == (f"out/{record['input']}" if good else None)
        assert record["file_seconds"] < record["total_seconds"]
    done = [record for record in records if record["status"] == "ok"]
    assert {(record["ranks"], record["verified"]) for record in done} == {(1, True)}
    assert sum(not record["plan_reused"] for record in done) == 4  # two lengths on each rank


def test_fewer_files_than_ranks_get_ranks_by_their_sizes(bigfft):
    names = save([(6, 10), 65536])
    records = bigfft(*names, "--output-dir", "out", "--json", ranks=4).records
    assert [record["ranks"] for record in records] == [1, 3]
    check(names)


def test_files_get_the_ranks_whose_memory_they_need(bigfft):
    names = save([64, 2**20, 64, 2**21, 64, 2**20, 64])
    Path("meminfo").write_text(f"MemAvailable: {4 * 30 * 1024} kB\n")
    flags = "--output-dir", "out", "--threads", 1, "--json"
    records = bigfft(*names, *flags, ranks=4, fault="memory").records
    assert [record["ranks"] for record in records] == [1, 2, 1, 4, 1, 2, 1]
    check(names)


def test_groups_divide_the_cores_of_their_node(launch, program, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    launcher = "mpirun", "-n", 2, "--bind-to", "none", program
    records = launch(*launcher, *save([16, 16]), "--output-dir", "out", "--json").records
    assert [r["threads"] for r in records] == [max(len(os.sched_getaffinity(0)) // 2, 1)] * 2


def test_a_failed_verification_is_in_the_exit_code(bigfft):
    outcome = bigfft("--output-dir", "out", *save([64, 64]), "--json", fault="sign")
    outcome.assert_refused(1, "2 of 2 files failed")
    assert [(r["verified"], r["plan_reused"]) for r in outcome.records] == [(False, False)] * 2
    check([])


def test_any_name_stays_text(bigfft):
    names = ['a "b", c\n.npy', "--json.npy", "é.npy", os.fsdecode(b"\xe9.npy")]
    for name in names:
        np.save(name, noise(8))
    records = bigfft("--json", "--output-dir", "out/", "--", *names).records
    assert [record["input"] for record in records] == [*names[:3], r"\xe9.npy"]
    check(names)
    outcome = bigfft("--output-dir", "out", "--input", "gone.npy", "--", *names)
    _, failed, reason, first, *_, summary = outcome.out.splitlines()
    assert (failed.split()[0], reason.split()[:2]) == ("FAILED", ["cannot", "read"])
    assert first.startswith("verified")
    assert first.endswith('a "b", c?.npy -> out/a "b", c?.npy')
    assert summary.startswith("Transformed 4 of 5 files")


def test_plans_are_reused_only_for_one_problem():
    names = save([64, 64, 64, (8, 8)])
    np.save("1.npy", np.full(64, np.inf, complex))
    with pytest.raises(bf.InvalidError, match=r"1 of 4 files failed, namely '1\.npy'") as raised:
        bf.transform_file(map(Path, names), output_dir="out")
    assert [record["plan_reused"] for record in raised.value.records] == [False, True, True, False]
    check(["0.npy", "2.npy", "3.npy"])


def test_series_of_many_lengths_are_padded_to_one_plan():
    names = save([50, 70, 64])
    records = bf.transform_file(
        names, output_dir="a/b", output_format="raw", size=64, pad="zero", power=True
    )
    assert sum(record["plan_reused"] for record in records) == 2
    for i, name in enumerate(names):
        assert error(np.fromfile(f"a/b/{i}.raw"), abs(np.fft.fft(np.load(name), 64)) ** 2) <= 2e-15


@pytest.mark.skipif(os.environ.get("BIGFFT_HDF5") != "true", reason="needs libhdf5")
def test_the_output_of_a_dataset_has_its_name_and_that_of_its_file(bigfft):
    h5py = pytest.importorskip("h5py")
    arrays = {("a", "g/u"): noise(30), ("a", "v"): noise(40), ("b", "g/u"): noise(50)}
    for (stem, dataset), x in arrays.items():
        with h5py.File(f"{stem}.h5", "a") as file:
            file[dataset] = x
    names = [f"{stem}.h5:/{dataset}" for stem, dataset in arrays]
    assert bigfft("--output-dir=out", *names, ranks=3).code == 0
    bf.transform_file(names, output_dir="out", output_format="npy")
    for (stem, dataset), x in arrays.items():
        with h5py.File(f"out/{stem}.h5") as file:
            assert error(file[dataset][:], np.fft.fft(x)) < 2e-15
        assert error(np.load(f"out/{stem}_{dataset[-1]}.npy"), np.fft.fft(x)) < 2e-15
    with pytest.raises(ValueError, match="would replace the input"):
        bf.transform_file(names, output_dir=".")
    with pytest.raises(ValueError, match="would both be written"):
        bf.transform_file([names[0], "out/a.h5:/v"], output_dir="other")


def test_formats_by_default_and_without_a_folder():
    x = noise(16).real.astype("f4")
    x.tofile("p.dat")
    Path("p.inf").write_text(INF.format("p", 16))
    x.tofile("r.sigmf-data")
    Path("r.sigmf-meta").write_text(json.dumps({"global": {"core:datatype": "rf32_le"}}))
    bf.transform_file(["p.dat"], output_dir=".")
    bf.transform_file(["p.fft", "r.sigmf-data"], output_dir="out")
    bf.transform_file(["p.dat"], output_dir="out", power=True)
    assert sorted(os.listdir("out")) == ["p.dat", "p.inf", "p.npy", "r.sigmf-data", "r.sigmf-meta"]
    assert error(np.fromfile("out/p.dat", "f4"), x) <= 1e-6
    (record,) = bf.transform_file(["p.dat"])
    assert (record["verify"], record["verified"], record["output"]) == ("bins", True, None)


@pytest.mark.parametrize(
    ("inputs", "keywords", "cause"),
    [
        ("0.npy in/x.npy in/0.npy", {}, "'0.npy' and 'in/0.npy' would both be written"),
        ("0.npy 0.npy", {}, "would both be written"),
        ("0.npy 0.dat", {"output_format": ".npy"}, "would both be written to 'out/0.npy'"),
        ("r.sigmf-data r.sigmf-meta", {}, "would both be written"),
        ("p.dat in/p.fft", {}, "would both be written to 'out/p.inf'"),
        ("0.npy", {"output_dir": "."}, "would replace the input '0.npy'"),
        ("0.npy", {"output_dir": "new/.."}, "would replace the input '0.npy'"),
        ("0.npy in/x.npy", {"output_dir": "links"}, "'0.npy' would replace the input 'in/x.npy'"),
        ("in/d.npy r.sigmf-meta", {"output_dir": ".", "output_format": "raw"}, "input 'd.raw'"),
        ("0.npy", {"output_dir": "0.npy"}, "cannot write in the folder"),
        ("0.npy", {"output_dir": ""}, "--output-dir is empty"),
        ("0.npy", {"output_format": "txt"}, "--output-format takes"),
        ("0.npy", {"output_format": "x/y.npy"}, "--output-format takes"),
        ("0.npy", {"output_dir": None, "output_format": "npy"}, "give both"),
        ("0.npy", {"output": "y.npy"}, "no --output"),
        ("0.npy in/", {}, "is a folder"),
        ("", {}, "is empty"),
    ],
)
def test_refusals_come_before_any_work(inputs, keywords, cause):
    for folder in "in", "links":
        os.mkdir(folder)
    for name in "0.npy", "in/x.npy":
        np.save(name, noise(8))
    os.symlink("../in/x.npy", "links/0.npy")
    Path("r.sigmf-meta").write_text(json.dumps({"global": {"core:dataset": "d.raw"}}))

    def contents():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    before = contents()
    with pytest.raises(bf.InvalidError, match=cause) as raised:
        bf.transform_file(inputs.split(), **{"output_dir": "out", **keywords})
    assert (contents(), raised.value.records) == (before, [] if inputs else ())
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--output-dir out", "needs files"),
        ("--output-dir out x.npy --output y.npy", "exclude each other"),
        ("--output-dir out x.npy --dry-run", "a dry run predicts one file"),
        ("--output-dir out x.npy --compare", "one file at a time"),
        ("filter --output-dir out x.npy", "is for transforms"),
    ],
)
def test_flags_that_do_not_go_with_many_files(bigfft, flags, cause):
    bigfft(*flags.split()).assert_refused(2, cause)


def test_ranks_with_different_lists_are_refused(launch, program):
    flags = "-n", 1, program, "--output-dir", "out"
    launch("mpirun", *flags, "0.npy", ":", *flags, "1.npy").assert_refused(2, "different flags")
