# The default study. workflow/schemas/config.schema.yaml describes and checks every key.
# A file given with --configfile is merged over this one.

results: results
seeds: 10  # samples of synthetic data; each fold of real data is held out in turn
k: [2, 3, 4, 5]  # each data set is also fitted at its true K, which the tables use

datasets:
  - mixgauss
  - frank
  - clayton
  - taildep
  - skewed
  - crossing
  - random
  - frechet
  - moons
  - vines
  - weather
  - finance
  - wind
  - breast-cancer
  - penguins
  - rainfall
  - regimes
  - weather-series
  - finance-series
  - wind-series

methods: [cvb, cvb-regimes, cvb-gaussian, cvb-pooled, vb-gmm, em-gmm, em-gmm-default, kmeans]

# Their fits are so quick that one job a method covers every data set.
batched_methods: [cvb-gaussian, cvb-pooled, vb-gmm, em-gmm, em-gmm-default, kmeans]

sweeps: {}
extra_metrics: {}

sampling:
  rows: 1000
  held_out_rows: 5000
  folds: 10
  unlabelled_k: 3
  anomaly_share: 0.05

bootstrap_replicates: 1000

figures:
  dpi: 130
  formats: [png, pdf]
  # Okabe and Ito's colour-blind-safe palette.
  colours:
    cvb: "#D55E00"
    cvb-regimes: "#882255"
    cvb-gaussian: "#E69F00"
    cvb-pooled: "#CC79A7"
    vb-gmm: "#009E73"
    em-gmm: "#0072B2"
    em-gmm-default: "#56B4E9"
    kmeans: "#999999"

method_definitions:
  cvb: {model: cvb}
  cvb-regimes: {model: cvb-regimes}  # only on series
  cvb-gaussian:  # article 2
    model: cvb
    options: {marginals: normal, copulas: gaussian}
  cvb-pooled:  # article 1
    model: cvb
    options: {marginals: pooled, copulas: gaussian, kernel: gaussian, bandwidth_factor: 1.0}
  vb-gmm:
    model: vb-gmm
    options: {starts: 120, tol: 1.0e-6}
  em-gmm:
    model: em-gmm
    options: {starts: 120, tol: 1.0e-6}
  em-gmm-default: {model: em-gmm-default}
  bgm: {model: bgm, options: {n_init: 5, tol: 0.3}}
  bgm-default: {model: bgm, options: {n_init: 5}}
  kmeans:
    model: kmeans
    options: {starts: 9}
  iterative-imputer: {model: iterative-imputer}
  knn-imputer: {model: knn-imputer}
  # These need packages of their own: docs/accuracy.md says how to install them.
  mclust: {model: mclust}
  vineclust: {model: vineclust}
  hmmlearn: {model: hmmlearn}
  garch: {model: garch}

# Data sets of one `batch` share their jobs, since each job pays to start.
# A margin is a scipy.stats distribution with its keyword arguments; tau is Kendall's.
dataset_definitions:
  mixgauss:
    batch: synthetic-1
    clusters:
      - {weight: 0.4, copula: gaussian, tau: 0.5,
         margins: [{law: norm, loc: -2, scale: 1}, {law: norm, loc: 0, scale: 1}]}
      - {weight: 0.35, copula: gaussian, tau: -0.4,
         margins: [{law: norm, loc: 2, scale: 1}, {law: norm, loc: 0, scale: 1}]}
      - {weight: 0.25, copula: gaussian, tau: 0.2,
         margins: [{law: norm, loc: 0, scale: 1}, {law: norm, loc: 3, scale: 0.8}]}
  frank:
    batch: synthetic-1
    clusters:
      - {weight: 0.4, copula: frank, tau: 0.7,
         margins: [{law: norm, loc: 0, scale: 1}, {law: norm, loc: 0, scale: 1}]}
      - {weight: 0.3, copula: frank, tau: 0.7,
         margins: [{law: norm, loc: -1, scale: 1}, {law: norm, loc: 1.2, scale: 1}]}
      - {weight: 0.3, copula: frank, tau: -0.7,
         margins: [{law: norm, loc: 2, scale: 1}, {law: norm, loc: -1.5, scale: 1}]}
  clayton:
    batch: synthetic-1
    clusters:
      - {weight: 0.4, copula: clayton, tau: 0.7,
         margins: [{law: norm, loc: 0, scale: 1}, {law: norm, loc: 0, scale: 1}]}
      - {weight: 0.3, copula: clayton, tau: 0.7,
         margins: [{law: norm, loc: -0.8, scale: 1}, {law: norm, loc: 1, scale: 1}]}
      - {weight: 0.3, copula: clayton, tau: 0.6,
         margins: [{law: norm, loc: 1.2, scale: 1}, {law: norm, loc: -1, scale: 1}]}
  taildep:
    batch: synthetic-2
    clusters:
      - {weight: 0.4, copula: clayton, tau: 0.65,
         margins: [{law: t, df: 4, loc: -1, scale: 1}, {law: t, df: 4, loc: -1, scale: 1}]}
      - {weight: 0.35, copula: gumbel, tau: 0.65,
         margins: [{law: t, df: 4, loc: 0, scale: 1}, {law: t, df: 4, loc: 2.5, scale: 1}]}
      - {weight: 0.25, copula: student, tau: -0.5, df: 3,
         margins: [{law: t, df: 4, loc: 3, scale: 0.8}, {law: t, df: 4, loc: -1, scale: 0.8}]}
  skewed:
    batch: synthetic-2
    clusters:
      - {weight: 0.4, copula: clayton, tau: 0.6,
         margins: [{law: gamma, a: 2, scale: 1}, {law: lognorm, s: 0.6, scale: 2}]}
      - {weight: 0.35, copula: gumbel, tau: 0.6,
         margins: [{law: lognorm, s: 0.5, scale: 6}, {law: gamma, a: 3, scale: 0.5}]}
      - {weight: 0.25, copula: frank, tau: -0.5,
         margins: [{law: gamma, a: 4, scale: 0.6}, {law: lognorm, s: 0.35, scale: 8}]}
  crossing:
    batch: synthetic-2
    clusters:
      - {weight: 0.5, copula: gaussian, tau: 0.75,
         margins: [{law: norm, loc: 0, scale: 1}, {law: norm, loc: 0, scale: 1}]}
      - {weight: 0.5, copula: gaussian, tau: -0.75,
         margins: [{law: norm, loc: 0, scale: 1}, {law: norm, loc: 0, scale: 1}]}
  frechet:  # a noisy rising line, a noisy falling line and an independent cloud
    batch: synthetic-3
    k: []
    clusters:
      - {weight: 0.35, copula: gaussian, tau: 0.85,
         margins: [{law: uniform}, {law: uniform}]}
      - {weight: 0.35, copula: gaussian, tau: -0.85,
         margins: [{law: uniform}, {law: uniform}]}
      - {weight: 0.3, copula: independence,
         margins: [{law: uniform}, {law: uniform}]}
  random: {generator: random, k: [], batch: synthetic-3}
  vines: {generator: random, width: 5, k: [], batch: wide}
  regimes:
    <<: &series {series: true, k: [], batch: series, metrics: [ari, heldout_log_density]}
    generator: regimes
    held_out_rows: 1000
  moons: {generator: moons, k: [], batch: synthetic-3}
  weather:
    batch: short-files
    csv: data/weather.csv
    columns: [high_temperature, mean_humidity]
    block: 7  # a week
  finance:
    batch: short-files
    csv: data/finance.csv
    columns: [spy_return, tlt_return]
    block: 10  # two trading weeks
    anomaly_signal: vix_return
  wind:
    csv: data/wind.csv
    columns: [R80711, R80790]
    block: 144  # a day's worth of rows
    tail: {thresholds: [-2, -2], tails: [lower, lower]}
  breast-cancer:
    batch: short-files
    csv: data/breast-cancer.csv
    columns: [mean_radius, mean_texture]
    label: diagnosis
    k: []
  penguins:
    batch: wide
    csv: data/penguins.csv
    columns: [bill_length_mm, bill_depth_mm, flipper_length_mm, body_mass_g]
    label: species
    k: []
  rainfall:
    batch: wide
    csv: data/rainfall.csv
    columns: [EWR, JFK, LGA]
    block: 7
    tail: {thresholds: [0.005, 0.005], tails: [lower, lower]}  # dry at JFK, given dry at EWR
    k: []
  weather-series:
    {csv: data/weather.csv, columns: [high_temperature, mean_humidity], block: 7, folds: 3,
     <<: *series}
  finance-series:
    {csv: data/finance.csv, columns: [spy_return, tlt_return], block: 10, folds: 3, <<: *series}
  wind-series:
    {csv: data/wind.csv, columns: [R80711, R80790], block: 144, folds: 3, <<: *series}
