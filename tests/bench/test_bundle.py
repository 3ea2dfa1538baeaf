"""The GPU bundle's runner and report, with scripts in place of the programs that it times. The real
ones run in tests/bench/bare-roots."""

import json
import shutil

import pytest
from conftest import BUILD, ROOT

NODE = "prepare_node() { start=(env) glibc=node written_icds=; }"
# $TROUBLE runs first. Every transform takes 2 s by its own account, and moves 8 GB.
BIGFFT = r"""
eval "$TROUBLE"
[[ $1 != devices ]] || exec echo "{\"threads\": 3, \"devices\": [$DEVICE]}"
[[ $* == *none* ]] || devices='"G"'
echo '{"status": "ok", "seconds": 2.0, "accel_bytes": 8e9, "new_key": 1, "devices": ['$devices']}'
"""
CUFFT = r"""
[[ $1 == bus ]] || exec echo '{"status": "ok", "device": "G", "seconds": 3.0}'
echo '{"status": "ok", "device": "G", "upload_bytes_per_second": 4e9,' \
    '"download_bytes_per_second": 8e9, "duplex_bytes_per_second": 1e10}'
"""


@pytest.fixture
def bundle(launch, tmp_path):
    folder = tmp_path / "bundle"
    shutil.copytree(ROOT / "bench/bundle", folder)
    (folder / "bin").mkdir()
    shutil.copy(BUILD / "bench/report", folder / "bin")
    for name, text in {"bigfft": BIGFFT, "cufft": CUFFT, "check": '[[ $* == "1 2s" ]]'}.items():
        (folder / "bin" / name).write_text(f"#!/bin/bash\n{text}\n")
        (folder / "bin" / name).chmod(0o755)
    for name, text in {"node.sh": NODE, "device-tests": "check 1 2s", "revision": "1"}.items():
        (folder / name).write_text(text + "\n")

    def run(*flags, trouble="", device='{"type": "gpu"}'):
        outcome = launch(folder / "run", *flags, TROUBLE=trouble, DEVICE=device)
        report = json.loads((tmp_path / "bigfft-gpu.json").read_text())
        assert report["node"]["finished"]
        assert outcome.code == any(part["status"] == "failed" for part in report["parts"])
        return report

    return run


def parts(report, **wanted):
    return [part for part in report["parts"] if wanted.items() <= part.items()]


def outcomes(report, **wanted):
    return {part.get("reason", part["status"]) for part in parts(report, **wanted)}


def test_the_largest_size_comes_early_unless_it_would_take_too_long(bundle):
    report = bundle("--log2n", 36, trouble="[[ $* != *26*none*bins?--json ]] || sleep 1")
    (reason,) = outcomes(report, mode="cpu", log2n=36)
    assert reason.startswith("it would take about")
    assert all(outcomes(report, log2n=log2n) == {"ok"} for log2n in range(22, 31))
    for mode in "cpu", "gpu", "both", "cufft":
        sizes = [part["log2n"] for part in parts(report, part="timing", mode=mode)]
        assert sizes == [22, 24, 26, 36, *range(28, 36, 2), *range(23, 36, 2)]
    assert [part["threads"] for part in parts(report, part="threads", mode="cpu")] == [2, 1]
    assert parts(report, part="test", command="check 1 2s")
    assert parts(report, mode="cpu")[0]["records"][0]["new_key"] == 1
    rows = {row["mode"]: row for row in report["summary"] if row["log2n"] == 30}
    figures = "speed_over_cufft", "bus_fraction", "duplex_bus_fraction"
    assert [rows["gpu"][key] for key in figures] == [1.5, 0.75, 0.4]
    assert [rows["cpu"][key] for key in figures] == [1.5, None, None]


def test_without_opencl_it_says_so_and_times_the_rest(bundle):
    report = bundle("--log2n", 22, device="")
    assert "has no OpenCL" in report["node"]["opencl"]
    assert outcomes(report, mode="gpu") == outcomes(report, part="test") == {"no OpenCL device"}
    assert {row["mode"] for row in report["summary"]} == {"cpu", "cufft"}


@pytest.mark.parametrize(
    ("trouble", "reason"),
    [
        (r"""printf '{"cut": \xff\0"\n'; kill -SEGV $$""", "exit code 139"),
        ("exit 0", "it printed no record"),
        ("""exec echo '{"devices": ["G"], "device_failures": 1}'""", "a device failed"),
        ("""exec echo '{"devices": []}'""", "no device took part"),
        ("echo 'bigfft: not enough memory: the job' >&2; exit 3", "not enough memory"),
    ],
)
def test_a_part_in_trouble_gives_no_figure_and_stops_no_other(bundle, trouble, reason):
    report = bundle("--log2n", 22, trouble=f"if [[ $* == *share* ]]; then {trouble}; fi")
    (given,) = outcomes(report, mode="gpu")
    assert given.startswith(reason)
    assert {row["mode"] for row in report["summary"]} == {"cpu", "both", "cufft"}


def test_a_part_that_hangs_is_ended(bundle):
    trouble = "[[ $* != *share*bins* ]] || exec sleep 100"
    report = bundle("--log2n", 22, "--seconds", 18, trouble=trouble)
    assert outcomes(report, part="timing", mode="gpu") == {"it did not end within 1 s"}
    assert outcomes(report, part="timing", mode="cpu") == {"ok"}
