# A small accuracy study. `make check` reruns it, and fails if cvb scores worse than it did in
# results/guard/scores.csv. Its seeds are used nowhere else.
results: results/guard
details: false
k: []
datasets:
  [guard-pairs, guard-gaussian, guard-auto, guard-vines, guard-recorded, guard-gaps,
   breast-cancer, weather, penguins]
methods: [cvb]
batched_methods: []
metrics: [ari, true_k, heldout_log_density, tau_error, tail_error]
sampling: {held_out_rows: 2000}
bootstrap_replicates: 40

dataset_definitions:
  guard-pairs: {generator: random, seeds: 40, first_seed: 3000, batch: guard-1}
  guard-gaussian: {generator: gaussian, seeds: 15, first_seed: 3100, batch: guard-1}
  guard-auto: {generator: random, seeds: 20, first_seed: 3200, choose_k: true, batch: guard-2}
  guard-vines: {generator: random, width: 5, seeds: 12, first_seed: 3300, batch: guard-2}
  guard-recorded: {generator: recorded, seeds: 14, first_seed: 3400, batch: guard-3}
  guard-gaps:
    {generator: random, width: 3, missing: 0.2, seeds: 8, first_seed: 3500, batch: guard-3}
  breast-cancer: {batch: guard-1}
  weather: {batch: guard-1}
  penguins: {batch: guard-3}
