# Every method on three data sets, in about a minute.
results: results/quick
seeds: 3
sampling: {folds: 3}
k: [2, 3]
datasets: [frank, skewed, weather]
batched_methods: [cvb, cvb-gaussian, cvb-pooled, vb-gmm, em-gmm, em-gmm-default, kmeans]
bootstrap_replicates: 200
figures: {formats: [png]}
