"""Every margin family and column scale against scipy, quadrature and finite differences."""

import numpy as np
import pytest
from joints import assert_gradient_is_right, joined, problem_of
from known import chain
from scipy import integrate, special, stats

from copulavb.families.margins import MARGINS
from copulavb.model.kernel_scale import KernelScale
from copulavb.model.scale import Scale

every_margin = pytest.mark.parametrize("name", MARGINS)


@every_margin
@pytest.mark.parametrize("shapes", [(0.0, 0.0), (0.9, -1.0), (-0.2, 0.3)])
def test_a_margin_integrates_to_one_and_inverts(name, shapes):
    cluster = chain([[("gaussian", False, 0.0)]], [name, "normal"])
    cluster.margins[0] = 0.3, -0.5, *shapes
    y = np.sinh(np.linspace(-18, 18, 100_001))
    z, slope = cluster.scores(0, y)
    cdf = integrate.cumulative_simpson(stats.norm.pdf(z) * slope, x=y, initial=0)
    np.testing.assert_allclose(cdf, special.ndtr(z), atol=1e-5)
    assert cdf[-1] == pytest.approx(1, abs=1e-5)
    wanted = np.linspace(-9, 9, 101)
    np.testing.assert_allclose(cluster.scores(0, cluster.values(0, wanted))[0], wanted, atol=1e-8)


@every_margin
def test_gradient_matches_finite_differences(name):
    rng = np.random.default_rng(1)
    form, theta = joined([chain([[("gumbel", False, d)]], [name] * 2) for d in (0.6, -0.4)])
    problem = problem_of(rng.standard_t(5, (150, 2)), weights=rng.uniform(0.5, 2, 150))
    assert_gradient_is_right(problem, form, theta + rng.normal(0, 0.3, len(theta)))


def test_johnson_su_is_scipys():
    skew, tail = 0.7, 0.5
    y, scale = np.linspace(-4, 20, 50), 1 / (tail * np.cosh(skew))
    z, _ = MARGINS["johnson-su"].scores(y, np.array([skew, np.log(tail)]))
    law = stats.johnsonsu(-skew / tail, 1 / tail, loc=-np.sinh(skew) * scale, scale=scale)
    np.testing.assert_allclose(special.ndtr(z), law.cdf(y), rtol=1e-9)


@pytest.mark.parametrize("factor", [1.0, 0.7])
@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov"])
def test_pooled_margin_is_the_kernel_estimate(kernel, factor):
    x = np.random.default_rng(0).gamma(3, size=400)
    bandwidth = factor * x.std(ddof=1) * (4 / (3 * len(x))) ** 0.2
    t = (x[:, None] - x) / bandwidth
    bumps = stats.norm.pdf(t) if kernel == "gaussian" else 0.75 * (1 - t**2 / 5).clip(0) / 5**0.5
    scale = KernelScale.fit(x, np.ones(len(x)), kernel, factor)
    z, log_slope = scale.forward(x)
    np.testing.assert_allclose(
        stats.norm.logpdf(z) + log_slope, np.log(bumps.mean(axis=1) / bandwidth), atol=0.01
    )
    np.testing.assert_allclose(scale.inverse(z), x, atol=1e-8)


def test_the_background_s_margin_is_a_lomax_law_on_each_side():
    y = np.geomspace(0.01, 1e6, 50)
    z = MARGINS["lomax"].scores(-y, np.array([np.log(4), 0]))[0]
    np.testing.assert_allclose(special.ndtr(z), stats.lomax.sf(y, 4, scale=4) / 2, rtol=1e-6)


@pytest.mark.parametrize(
    ("origins", "limit"), [((), lambda x: x), ((0.0,), np.log), ((0.0, 1.0), special.logit)]
)
def test_a_scale_is_its_textbook_map_with_its_slope_and_inverse(origins, limit):
    scale, x = Scale("any", origins, 1e-7, 0.3, 2.0), np.linspace(0.01, 0.99, 50)
    y, log_slope = scale.forward(x)
    np.testing.assert_allclose(2 * np.diff(y), np.diff(limit(x)), rtol=1e-6)
    rise = scale.forward(x + 1e-7)[0] - scale.forward(x - 1e-7)[0]
    np.testing.assert_allclose(np.exp(log_slope), rise / 2e-7, rtol=1e-6)
    anywhere = np.r_[-50, -1e-3, x, 1.001, 50]
    np.testing.assert_allclose(scale.inverse(scale.forward(anywhere)[0]), anywhere, rtol=1e-6)
