"""Each request that has no effect gets one warning, however many ranks and plans meet it."""

import pytest


def test_several_warnings_are_each_printed_once(bigfft):
    flags = "--log2n 10 --tune --schedule dynamic --tolerance 1e-16 --verify none --threads 64"
    warnings = bigfft(*flags.split(), "--compare=sixstep", "--plan-time", 0.1, ranks=2).warnings
    causes = ["threads share cores", "unlikely to be met", "which looks for", "only one tiling"]
    assert [sum(cause in line for line in warnings) for cause in causes] == [1] * 4
    assert len(warnings) == 4


def test_the_round_trip_adds_no_warning(bigfft):
    (warning,) = bigfft("--log2n", 10, "--tune", "--threads", 1).warnings
    assert "only one tiling" in warning


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("devices --threads 1 --real --repeat 3", "bigfft devices ignores --real, --repeat"),
        ("--log2n 20 --dry-run --accel-share 1", "the predicted time ignores --accel-share"),
    ],
)
def test_flags_that_a_command_ignores_are_named(bigfft, words, expected):
    assert bigfft(*words.split()).warnings == [f"bigfft: warning: {expected}"]
