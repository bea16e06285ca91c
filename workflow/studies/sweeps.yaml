# Where CVB's advantage starts and ends. Each sweep changes one thing about a declared scenario.
results: results/sweeps
datasets: []
methods: [cvb, cvb-gaussian, vb-gmm, em-gmm, em-gmm-default]
batched_methods: [cvb, cvb-gaussian, vb-gmm, em-gmm, em-gmm-default]
metrics: [ari, kl_divergence]
sweeps:
  separation: {scenario: skewed, vary: separation, values: [0.25, 0.5, 1, 2, 4]}
  tau: {scenario: clayton, vary: tau, values: [0.1, 0.3, 0.5, 0.7, 0.85]}
  rows: {scenario: skewed, vary: rows, values: [30, 60, 125, 250, 1000, 4000]}
  gaussian-rows: {scenario: mixgauss, vary: rows, values: [30, 60, 250, 1000]}
