"""The flags, JSON keys, exit codes and Python names of release 1.0 keep their meaning. A later
release may add to them."""

import json

import bigfft as package
import numpy as np
import pytest
from conftest import ROOT, error
from promises import COMMANDS, RELEASE, SAMPLES, flags_in, outline, prepare_command, python_names

FLAGS = json.loads((RELEASE / "flags.json").read_text())
RECORDS = json.loads((RELEASE / "records.json").read_text())
PYTHON = json.loads((RELEASE / "python.json").read_text())


def filtered(keeps_low):
    rows, columns = (np.fft.fftfreq(length, 1 / length) for length in SAMPLES.shape)
    is_low = rows[:, None] ** 2 + columns**2 <= 2**2
    return np.fft.ifft2(np.fft.fft2(SAMPLES) * (is_low == keeps_low))


OUTPUTS = {
    "npy": np.fft.rfft2(SAMPLES),
    "raw": np.fft.ifft2(SAMPLES),
    "sigmf": np.fft.fft(SAMPLES.ravel()[1::2]),
    "lowpass": filtered(keeps_low=True),
    "highpass": filtered(keeps_low=False),
}


def test_the_commands_use_every_flag(bigfft):
    used = flags_in(" ".join([*COMMANDS.values(), "--json --help --version"]))
    assert used == FLAGS["bigfft"]
    assert set(flags_in(bigfft("--help").out)) >= set(used)
    assert bigfft("--version").out.startswith("bigfft ")


def test_a_study_has_every_flag(launch):
    offered = flags_in(launch(ROOT / "slurm/bigfft-study", "--help").out)
    assert set(offered) >= set(FLAGS["bigfft-study"])


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_gives_the_same_keys_and_the_right_output(bigfft, tmp_path, name):
    words, variables = prepare_command(name, tmp_path)
    outcome = bigfft(*words, **variables)
    assert outcome.code == 0, outcome.err
    for record, released in zip(outcome.records, RECORDS[name], strict=True):
        found = outline(record)
        for path, expected in released.items():
            if path.startswith("/devices/") and not record["devices"]:
                continue  # this machine has no OpenCL device
            # What was not measured, such as energy, is null, and may have a value elsewhere.
            assert found[path] == expected or expected == "null", path
    if name in OUTPUTS:
        limit = 1e-6 if "--precision single" in COMMANDS[name] else 1e-15
        assert error(np.load(tmp_path / "y.npy"), OUTPUTS[name]) <= limit


@pytest.mark.parametrize(
    ("code", "flags", "fault"),
    [
        (1, "--log2n 12", "element"),
        (2, "--log2n twelve", None),
        (2, "--input missing.npy", None),
        (3, "--log2n 44 --accel none", None),
    ],
)
def test_exit_codes(bigfft, code, flags, fault):
    assert bigfft(*flags.split(), fault=fault).code == code


def test_python_has_every_name():
    names = python_names(package)
    assert set(names["plan_members"]) >= set(PYTHON["plan_members"])
    for name, bases in PYTHON["exceptions"].items():
        assert set(names["exceptions"][name]) >= set(bases), name
    for name, released in PYTHON["functions"].items():
        parameters = names["functions"][name]
        by_position = [parameter for parameter in released if parameter[1] != "KEYWORD_ONLY"]
        assert parameters[: len(by_position)] == by_position, name
        assert [parameter for parameter in released if parameter not in parameters] == [], name
        added = [parameter for parameter in parameters if parameter not in released]
        assert all(default is not None for _, _, default in added), name


@pytest.mark.parametrize("name", [name for name in PYTHON["functions"] if "fft" in name])
def test_pythons_functions_give_numpys_results(name):
    expected = getattr(np.fft, name)(SAMPLES, norm="ortho")
    assert error(getattr(package, name)(SAMPLES, norm="ortho"), expected) <= 1e-15


def test_pythons_plans_and_files_give_numpys_results(tmp_path):
    with package.Plan(SAMPLES.shape, float, layout="transposed") as plan:
        samples, spectrum = plan.arrays()
        samples[:] = SAMPLES[plan.input_indices()]
        assert error(plan(samples, spectrum), OUTPUTS["npy"].T[plan.output_indices()]) <= 1e-15
    np.save(tmp_path / "x.npy", SAMPLES)
    assert package.transform_file(tmp_path / "x.npy", tmp_path / "y.npy", real=True)["verified"]
    assert error(np.load(tmp_path / "y.npy"), OUTPUTS["npy"]) <= 1e-15
    assert isinstance(package.__version__, str)
