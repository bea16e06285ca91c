"""The compiled elementary functions against numpy's and scipy's."""

import numba
import numpy as np
from scipy import special

from copulavb.numerics import elementary


def test_elementary_functions_match_the_c_library():
    @numba.njit
    def ours(x):
        return (
            elementary.exp(20 * x),
            elementary.expm1(x * 1e-3),
            elementary.log(np.exp(20 * x)),
            elementary.log1p(abs(x) / 30),
            elementary.minus_log_normal_cdf(x)[0],
        )

    x = np.linspace(-30, 30, 2000)
    expected = (
        np.exp(20 * x),
        np.expm1(x * 1e-3),
        20 * x,
        np.log1p(abs(x) / 30),
        -special.log_ndtr(x),
    )
    np.testing.assert_allclose(np.array([ours(value) for value in x]).T, expected, rtol=2e-12)
