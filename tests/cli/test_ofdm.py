"""The example that demodulates a 5G slot on the matrix engine."""

import os
import re

import pytest
from conftest import BUILD

pytestmark = pytest.mark.skipif(os.environ.get("BIGFFT_OPENCL") == "false", reason="no OpenCL")


def test_bf16_demodulates_a_slot_without_errors(launch):
    outcome = launch(BUILD / "ofdm", 2)
    assert (outcome.code, outcome.err) == (0, "")
    assert "computed all 28 DFTs" in outcome.out
    lines = re.findall(r"^(\w+), .* EVM (\S+)% .* (\d+) symbol errors in (\d+)$", outcome.out, re.M)
    percent = {name: float(evm) for name, evm, *_ in lines}
    assert percent["double"] < 1e-12
    assert 0.05 < percent["bf16"] < 1  # the tolerance is 1%, and the standard's limit 8%
    assert [(int(wrong), int(sent)) for *_, wrong, sent in lines] == [(0, 28 * 3276)] * 2


def test_the_cpu_is_not_passed_off_as_the_engine(launch, tmp_path):
    outcome = launch(BUILD / "ofdm", 1, OCL_ICD_VENDORS=str(tmp_path))
    assert (outcome.code, outcome.out) == (1, "")
    assert "there is no OpenCL device" in outcome.err
