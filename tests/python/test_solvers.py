"""A plan's keywords for solvers: kinds, fields, modes, pencils, memory orders and ghost cells."""

import bigfft as bf
import numpy as np
import pytest
from conftest import ROOT, error, noise


@pytest.mark.parametrize("ranks", [1, 4])
def test_against_scipy(python_on_ranks, ranks):
    outcome = python_on_ranks(ranks, ROOT / "tests/python/solvers_on_ranks.py")
    assert outcome.out == "passed\n", outcome.err


@pytest.mark.parametrize(
    ("keywords", "shape", "strides"),
    [
        ({}, (4, 5, 6), (30, 6, 1)),
        ({"padded_rows": True}, (4, 5, 6), (40, 8, 1)),
        ({"padded_rows": True, "input_ghosts": [0, 0, 1]}, (4, 5, 10), (50, 10, 1)),
        ({"fields": 2}, (2, 4, 5, 6), (120, 30, 6, 1)),
        ({"fields": 2, "interleaved": True}, (2, 4, 5, 6), (1, 60, 12, 2)),
        ({"input_order": "F", "input_ghosts": [1, 0, (0, 2)]}, (6, 5, 8), (1, 6, 30)),
    ],
)
def test_the_shapes_and_strides_of_arrays(keywords, shape, strides):
    with bf.Plan((4, 5, 6), float, **keywords) as plan:
        x, _ = plan.arrays()
    assert x.shape == plan.input_shape == shape
    assert x.strides == plan.input_strides == tuple(8 * stride for stride in strides)


def test_a_pencil_spectrum_is_a_view_of_a_transposed_one():
    pencil, transposed = (bf.Plan((4, 5, 6), layout=name) for name in ("pencil", "transposed"))
    x = noise((4, 5, 6)).copy()
    assert error(pencil(x), np.fft.fftn(x)) <= 2e-15
    assert pencil(x).swapaxes(0, 1).strides == transposed(x).strides
    assert transposed(x).flags.c_contiguous


def test_halfcomplex_and_hartley_kinds():
    x = noise((6,)).real.copy()
    bins = np.fft.fft(x)
    packed = np.concatenate([bins[:4].real, bins[2:0:-1].imag])
    assert error(bf.Plan(x.shape, float, kind="r2hc")(x), packed) <= 2e-15
    assert error(bf.Plan(x.shape, float, kind="hc2r", norm="forward")(packed), x) <= 2e-15
    assert error(bf.Plan(x.shape, float, kind="dht")(x), bins.real - bins.imag) <= 2e-15


def test_a_spectrum_of_fewer_modes_takes_only_its_own_room():
    with bf.Plan((12, 12, 12), modes=(8, 8, 8)) as plan:
        assert [array.base.nbytes for array in plan.arrays()] == [16 * 12**3, 16 * 8**3]


def test_padded_rows_in_the_callers_array():
    x, room = noise((4, 6)).real, np.zeros((4, 8))
    room[:, :6] = x
    with bf.Plan(x.shape, float, padded_rows=True, in_place=True) as plan:
        assert error(plan(room[:, :6], room.view(complex)), np.fft.rfft2(x)) <= 2e-15
        with pytest.raises(bf.InvalidError, match=r"strides \(64, 8\)"):
            plan(x.copy(), room.view(complex))
        with pytest.raises(bf.InvalidError, match="room for the padding"):
            plan(room[:, 2:], room.view(complex))


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"kind": "dct5"}, "'dct5'"),
        ({"kind": []}, "one kind"),
        ({"kind": ["dft", "dct2"]}, "one for each of 3"),
        ({"kind": "dct2", "norm": "ortho"}, "ortho"),
        ({"modes": (2, 2)}, "each axis"),
        ({"modes": (2, 2, 5)}, "from 1 to 4 modes"),
        ({"fields": 0}, "at least one field"),
        ({"grid": 4}, "rows and the columns"),
        ({"grid": (2, 2), "layout": "pencil"}, "grid"),
        ({"input_order": "A"}, "'A'"),
        ({"input_order": ()}, "each axis"),
        ({"input_order": (0, 0, 1)}, "order"),
        ({"output_ghosts": (1, 1)}, "each axis"),
        ({"output_ghosts": -1}, "ghost"),
    ],
)
def test_wrong_keywords_are_refused(keywords, cause):
    with pytest.raises(bf.InvalidError, match=cause):
        bf.Plan((4, 4, 4), **keywords)
