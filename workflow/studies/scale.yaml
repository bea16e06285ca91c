# Each method's fit time at two sizes: see tables/fit-times.md.
results: results/scale
seeds: 1
datasets: []
sweeps:
  rows: {scenario: frank, vary: rows, values: [1000, 100000]}
