# The accuracy targets, on seeds and real cases that the estimator was not tuned on.
# docs/accuracy.md shows the tables, and says how to install the peers or leave them out.

results: results/accuracy
k: []
details: false
methods:
  [cvb, cvb-regimes, em-gmm, mclust, vineclust, hmmlearn, garch, iterative-imputer, knn-imputer]
batched_methods: []
datasets:
  [given-2, given-3, given-5, given-10, given-20, chosen-2, chosen-3, chosen-5, chosen-10,
   chosen-20, gaussian-2, gaussian-3, gaussian-5, gaussian-10, gaussian-20, vineclust-3,
   vineclust-5, recorded-2, recorded-5, gaps-5, gaps-10, separated-2, separated-5, population-small,
   population-large, population-huge, chains-2, chains-5, no-chain, autocorrelated, real-pairs,
   real-tables, real-gaps, labelled-pairs, labelled-tables, labelled-chosen, repeated-given,
   repeated-chosen, real-series, real-returns]

dataset_definitions:
  # Random vines and their Gaussian twins.
  given-2: &given
    generator: random
    first_seed: 1000
    width: 2
    seeds: 60
    batch: narrow
    methods: [cvb, em-gmm, mclust]
    metrics: [ari, kl_divergence, tau_coverage]
  given-3: {<<: *given, width: 3, seeds: 30}
  given-5: {<<: *given, width: 5, seeds: 24, batch: middle}
  given-10: {<<: *given, width: 10, seeds: 16, batch: wide}
  given-20: {<<: *given, width: 20, seeds: 8, batch: wide}
  chosen-2: &chosen
    <<: *given
    choose_k: true
    methods: [cvb, em-gmm]
    metrics: [true_k, kl_divergence, event_error, event_coverage]
  chosen-3: {<<: *chosen, width: 3, seeds: 20, metrics: [true_k, kl_divergence]}
  chosen-5: {<<: *chosen, width: 5, seeds: 24, batch: middle}
  chosen-10: {<<: *chosen, width: 10, seeds: 8, batch: wide, metrics: [true_k, kl_divergence]}
  chosen-20: {<<: *chosen, width: 20, seeds: 4, batch: wide, metrics: [true_k, kl_divergence]}
  gaussian-2: &gaussian
    <<: *given
    generator: gaussian
    seeds: 40
    batch: gaussian
    methods: [cvb, em-gmm]
    metrics: [ari, kl_divergence]
  gaussian-3: {<<: *gaussian, width: 3, seeds: 16}
  gaussian-5: {<<: *gaussian, width: 5, seeds: 12}
  gaussian-10: {<<: *gaussian, width: 10, seeds: 8}
  gaussian-20: {<<: *gaussian, width: 20, seeds: 4}
  vineclust-3: &vineclust
    <<: *given
    width: 3
    seeds: 3
    batch: vineclust
    methods: [cvb, em-gmm, mclust, vineclust]
    metrics: [ari, kl_divergence]
  vineclust-5: {<<: *vineclust, width: 5, seeds: 2}

  # Recorded values. Seeds take the seven kinds of recording in turn.
  recorded-2: &recorded
    <<: *chosen
    generator: recorded
    seeds: 42
    batch: recorded
    metrics: [ari, true_k, event_error, event_coverage]
  recorded-5: {<<: *recorded, width: 5, seeds: 7}
  gaps-5: &gaps
    <<: *given
    width: 5
    seeds: 12
    missing: 0.2
    held_out_rows: 20
    batch: gaps
    methods: [cvb, iterative-imputer, knn-imputer, em-gmm]
    metrics: [ari, imputation_error]
  gaps-10: {<<: *gaps, width: 10, seeds: 4}

  # The number of clusters.
  separated-2: &counted
    <<: *chosen
    generator: separated
    seeds: 40
    held_out_rows: 20
    batch: separated
    methods: [cvb]
    metrics: [true_k]
  separated-5: {<<: *counted, width: 5, seeds: 12}
  population-small: &population
    <<: *counted
    generator: population
    width: 3
    seeds: 20
    batch: population
    metrics: [true_k, tau_coverage]
  population-large: {<<: *population, rows: 100000, seeds: 10}
  population-huge: {<<: *population, rows: 1000000, width: 2, seeds: 2}

  # Generated series.
  chains-2: &chains
    <<: *chosen
    generator: regimes
    series: true
    seeds: 20
    held_out_rows: 1000
    batch: chains
    methods: [cvb-regimes, hmmlearn]
    metrics: [ari, true_k]
  chains-5: {<<: *chains, width: 5, seeds: 4}
  no-chain:
    <<: *chains
    generator: random
    seeds: 12
    methods: [cvb-regimes, cvb]
    metrics: [heldout_log_density]
  autocorrelated: {<<: *population, generator: autocorrelated, seeds: 30, batch: chains}

  # Real cases.
  real-pairs: &real
    collection: [pairs]
    part: held-back
    choose_k: true
    folds: 3
    batch: real-density
    methods: [cvb, em-gmm]
    metrics: [heldout_log_density]
  real-tables: {<<: *real, collection: [tables], cases: 30, folds: 2}
  real-gaps:
    <<: *real
    collection: [tables]
    cases: 16
    missing: 0.2
    batch: gaps
    methods: [cvb, iterative-imputer, knn-imputer, em-gmm]
    metrics: [imputation_error]
  labelled-pairs: &labelled
    collection: [labelled-pairs]
    part: held-back
    batch: labelled
    methods: [cvb, em-gmm, mclust]
    metrics: [ari]
  labelled-tables: {<<: *labelled, collection: [labelled-tables]}
  labelled-chosen: {<<: *labelled, collection: [labelled-tables], choose_k: true}
  repeated-given: &repeated
    <<: *labelled
    collection: [labelled-pairs, labelled-tables]
    repeats: 3
    batch: repeated
    methods: [cvb, em-gmm]
    metrics: [agreement]
  repeated-chosen: {<<: *repeated, choose_k: true, cases: 20, methods: [cvb]}
  real-series: &series
    <<: *real
    collection: [series]
    series: true
    rows: 3000
    batch: real-series
    methods: [cvb-regimes, hmmlearn]
  real-returns:
    <<: *series
    collection: [daily-returns]
    methods: [cvb-regimes, hmmlearn, garch]
    metrics: [heldout_log_density, risk_loss]

targets:
  headline:
    title: Accuracy at a glance
    rows:
      - {label: "random vines, 3 to 20 columns: ARI as a share of the oracle's",
         dataset: [given-3, given-5, given-10, given-20], metric: ari, statistic: ratio,
         rival: oracle, at_least: 0.97}
      - {label: "random vines, 5 columns: KL from the truth, over GMM's", dataset: given-5,
         metric: kl_divergence, statistic: ratio, rival: em-gmm, at_most: 0.22}
      - {label: "random vines, 3 to 20 columns: the true K is found",
         dataset: [chosen-3, chosen-5, chosen-10, chosen-20], metric: true_k, at_least: 0.9}
      - {label: "real tables: share with held-out density above GMM", dataset: real-tables,
         metric: heldout_log_density, statistic: wins, rival: em-gmm, at_least: 0.95}
      - {label: "real labelled tables, K given: ARI less mclust's", dataset: labelled-tables,
         metric: ari, statistic: lead, rival: mclust, at_least: 0.06}
      - {label: "gaps in real tables: imputation error, over scikit-learn's",
         dataset: real-gaps, metric: imputation_error, statistic: ratio, rival: [iterative-imputer,
         knn-imputer], at_most: 0.8}
      - {label: "real series: share with one-step density above hmmlearn",
         dataset: [real-series, real-returns], metric: heldout_log_density, statistic: wins,
         rival: hmmlearn, at_least: 0.85}
      - {label: "daily returns: 99% value-at-risk loss, over GARCH's", dataset: real-returns,
         metric: risk_loss, statistic: ratio, rival: garch, at_most: 1.05}
  vines:
    title: Random vines
    rows:
      - {label: "3 columns: ARI as a share of the oracle's", dataset: given-3,
         metric: ari, statistic: ratio, rival: oracle, at_least: 0.97}
      - {label: "5 columns: ARI as a share of the oracle's", dataset: given-5,
         metric: ari, statistic: ratio, rival: oracle, at_least: 0.97}
      - {label: "10 columns: ARI as a share of the oracle's", dataset: given-10,
         metric: ari, statistic: ratio, rival: oracle, at_least: 0.97}
      - {label: "20 columns: ARI as a share of the oracle's", dataset: given-20,
         metric: ari, statistic: ratio, rival: oracle, at_least: 0.97}
      - {label: "3 columns: KL from the truth, over GMM's", dataset: given-3,
         metric: kl_divergence, statistic: ratio, rival: em-gmm, at_most: 0.22}
      - {label: "5 columns: KL from the truth, over GMM's", dataset: given-5,
         metric: kl_divergence, statistic: ratio, rival: em-gmm, at_most: 0.22}
      - {label: "10 columns: KL from the truth, over GMM's", dataset: given-10,
         metric: kl_divergence, statistic: ratio, rival: em-gmm, at_most: 0.3}
      - {label: "20 columns: KL from the truth, over GMM's", dataset: given-20,
         metric: kl_divergence, statistic: ratio, rival: em-gmm, at_most: 0.33}
      - {label: "3 columns: 90% intervals on tau cover the truth", dataset: given-3,
         metric: tau_coverage, at_least: 0.85, at_most: 0.95}
      - {label: "5 columns: 90% intervals on tau cover the truth", dataset: given-5,
         metric: tau_coverage, at_least: 0.85, at_most: 0.95}
      - {label: "10 columns: 90% intervals on tau cover the truth", dataset: given-10,
         metric: tau_coverage, at_least: 0.85, at_most: 0.95}
      - {label: "20 columns: 90% intervals on tau cover the truth", dataset: given-20,
         metric: tau_coverage, at_least: 0.85, at_most: 0.95}
      - {label: "K chosen: the true K is found",
         dataset: [chosen-3, chosen-5, chosen-10, chosen-20], metric: true_k, at_least: 0.9}
      - {label: "K chosen: KL from the truth, over GMM's",
         dataset: [chosen-3, chosen-5, chosen-10, chosen-20], metric: kl_divergence,
         statistic: ratio, rival: em-gmm}
      - {label: "K chosen, 5 columns: error at the 5% tails, over GMM's", dataset: chosen-5,
         metric: event_error, statistic: ratio, rival: em-gmm, at_most: 0.8}
      - {label: "K chosen, 5 columns: 90% intervals at those tails cover", dataset: chosen-5,
         metric: event_coverage, at_least: 0.85, at_most: 0.95}
  two-columns:
    title: Random scenarios of two columns
    rows:
      - {label: "ARI as a share of the oracle's", dataset: given-2,
         metric: ari, statistic: ratio, rival: oracle, at_least: 0.971}
      - {label: "KL from the truth", dataset: given-2,
         metric: kl_divergence, at_most: 0.0192, digits: 4}
      - {label: "90% intervals on tau cover the truth", dataset: given-2,
         metric: tau_coverage, at_least: 0.85, at_most: 0.95}
      - {label: "K chosen: the true K is found", dataset: chosen-2,
         metric: true_k, at_least: 0.966}
      - {label: "K chosen: KL from the truth", dataset: chosen-2,
         metric: kl_divergence, at_most: 0.0188, digits: 4}
      - {label: "K chosen: error at the 5% tails, over GMM's", dataset: chosen-2,
         metric: event_error, statistic: ratio, rival: em-gmm}
      - {label: "K chosen: 90% intervals at those tails cover", dataset: chosen-2,
         metric: event_coverage, at_least: 0.85, at_most: 0.95}
  gaussian:
    title: Gaussian mixtures
    rows:
      - {label: "2 columns: ARI less GMM's", dataset: gaussian-2,
         metric: ari, statistic: lead, rival: em-gmm, at_least: -0.005, digits: 4}
      - {label: "3 columns: ARI less GMM's", dataset: gaussian-3,
         metric: ari, statistic: lead, rival: em-gmm, at_least: -0.005, digits: 4}
      - {label: "5 columns: ARI less GMM's", dataset: gaussian-5,
         metric: ari, statistic: lead, rival: em-gmm, at_least: -0.005, digits: 4}
      - {label: "10 columns: ARI less GMM's", dataset: gaussian-10,
         metric: ari, statistic: lead, rival: em-gmm, at_least: -0.005, digits: 4}
      - {label: "20 columns: ARI less GMM's", dataset: gaussian-20,
         metric: ari, statistic: lead, rival: em-gmm, at_least: -0.005, digits: 4}
      - {label: "2 columns: nats a row gained on GMM", dataset: gaussian-2,
         metric: kl_divergence, statistic: lead, rival: em-gmm, at_least: -0.002, digits: 4}
      - {label: "3 columns: nats a row gained on GMM", dataset: gaussian-3,
         metric: kl_divergence, statistic: lead, rival: em-gmm, at_least: -0.002, digits: 4}
      - {label: "5 columns: nats a row gained on GMM", dataset: gaussian-5,
         metric: kl_divergence, statistic: lead, rival: em-gmm, at_least: -0.002, digits: 4}
      - {label: "10 columns: nats a row gained on GMM", dataset: gaussian-10,
         metric: kl_divergence, statistic: lead, rival: em-gmm, at_least: -0.002, digits: 4}
      - {label: "20 columns: nats a row gained on GMM", dataset: gaussian-20,
         metric: kl_divergence, statistic: lead, rival: em-gmm, at_least: -0.002, digits: 4}
  vineclust:
    title: Beside vineclust
    rows:
      - {label: "3 columns: ARI as a share of the oracle's", dataset: vineclust-3,
         metric: ari, statistic: ratio, rival: oracle}
      - {label: "5 columns: ARI as a share of the oracle's", dataset: vineclust-5,
         metric: ari, statistic: ratio, rival: oracle}
      - {label: "3 columns: KL from the truth, over GMM's", dataset: vineclust-3,
         metric: kl_divergence, statistic: ratio, rival: em-gmm}
      - {label: "5 columns: KL from the truth, over GMM's", dataset: vineclust-5,
         metric: kl_divergence, statistic: ratio, rival: em-gmm}
  recorded:
    title: Recorded values and gaps
    rows:
      - {label: "recorded: 90% intervals at the 5% tails cover", dataset: [recorded-2, recorded-5],
         metric: event_coverage, at_least: 0.85, at_most: 0.95}
      - {label: "recorded: error at the 5% tails", dataset: [recorded-2, recorded-5],
         metric: event_error}
      - {label: "recorded: the true K is found", dataset: [recorded-2, recorded-5],
         metric: true_k}
      - {label: "recorded: ARI", dataset: [recorded-2, recorded-5],
         metric: ari}
      - {label: "gaps in vines: imputation error, over the better imputer's",
         dataset: [gaps-5, gaps-10], metric: imputation_error, statistic: ratio,
         rival: [iterative-imputer, knn-imputer], at_most: 0.8}
      - {label: "gaps in real tables: imputation error, over the better imputer's",
         dataset: real-gaps, metric: imputation_error, statistic: ratio, rival: [iterative-imputer,
         knn-imputer], at_most: 0.8}
      - {label: "gaps in vines: ARI less that of imputing, then GMM", dataset: [gaps-5, gaps-10],
         metric: ari, statistic: lead, rival: [iterative-imputer, knn-imputer], at_least: 0.18}
  count:
    title: The number of clusters
    rows:
      - {label: "6 to 20 separated clusters: K is right", dataset: [separated-2, separated-5],
         metric: true_k, at_least: 0.98}
      - {label: "one population, 1,000 rows: K is 1", dataset: population-small,
         metric: true_k, at_least: 0.9}
      - {label: "one population, 100,000 or a million rows: K is 1",
         dataset: [population-large, population-huge], metric: true_k, at_least: 0.9}
      - {label: "one population, 1,000 rows: 90% intervals on tau cover", dataset: population-small,
         metric: tau_coverage, at_least: 0.85, at_most: 0.95}
      - {label: "one population, 100,000 or a million rows: they cover",
         dataset: [population-large, population-huge], metric: tau_coverage, at_least: 0.85,
         at_most: 0.95}
  density:
    title: Held-out density on real data
    rows:
      - {label: "tables: share above GMM", dataset: real-tables,
         metric: heldout_log_density, statistic: wins, rival: em-gmm, at_least: 0.95}
      - {label: "tables: worst loss, nats a row", dataset: real-tables,
         metric: heldout_log_density, statistic: worst_loss, rival: em-gmm, at_most: 0.05}
      - {label: "tables: median gain, nats a row", dataset: real-tables,
         metric: heldout_log_density, statistic: median_lead, rival: em-gmm}
      - {label: "pairs: share above GMM", dataset: real-pairs,
         metric: heldout_log_density, statistic: wins, rival: em-gmm, at_least: 0.85}
      - {label: "pairs: worst loss, nats a row", dataset: real-pairs,
         metric: heldout_log_density, statistic: worst_loss, rival: em-gmm, at_most: 0.05}
      - {label: "pairs: median gain, nats a row", dataset: real-pairs,
         metric: heldout_log_density, statistic: median_lead, rival: em-gmm}
  labels:
    title: Labels on real data
    rows:
      - {label: "pairs, K given: ARI less GMM's", dataset: labelled-pairs,
         metric: ari, statistic: lead, rival: em-gmm, at_least: 0.02}
      - {label: "tables, K given: ARI less mclust's", dataset: labelled-tables,
         metric: ari, statistic: lead, rival: mclust, at_least: 0.06}
      - {label: "tables, K chosen: ARI less mclust's", dataset: labelled-chosen,
         metric: ari, statistic: lead, rival: mclust, at_least: 0.06}
      - {label: "pairs, K given: ARI", dataset: labelled-pairs,
         metric: ari}
      - {label: "tables, K given: ARI", dataset: labelled-tables,
         metric: ari}
      - {label: "tables, K chosen: ARI", dataset: labelled-chosen,
         metric: ari}
      - {label: "K given: three fits agree", dataset: repeated-given,
         metric: agreement, at_least: 0.9}
      - {label: "K chosen: three fits agree", dataset: repeated-chosen,
         metric: agreement, at_least: 0.9}
  regimes:
    title: Regimes
    rows:
      - {label: "real series: share above hmmlearn, one step ahead",
         dataset: [real-series, real-returns], metric: heldout_log_density, statistic: wins,
         rival: hmmlearn, at_least: 0.85}
      - {label: "real series: median gain on hmmlearn, nats a row",
         dataset: [real-series, real-returns], metric: heldout_log_density, statistic: median_lead,
         rival: hmmlearn}
      - {label: "daily returns: 99% value-at-risk loss, over GARCH's", dataset: real-returns,
         metric: risk_loss, statistic: ratio, rival: garch, at_most: 1.05}
      - {label: "random regimes: ARI as a share of the oracle's", dataset: [chains-2, chains-5],
         metric: ari, statistic: ratio, rival: oracle, at_least: 0.98}
      - {label: "random regimes: the true K is found", dataset: [chains-2, chains-5],
         metric: true_k, at_least: 0.9}
      - {label: "independent rows: nats a row gained on CopulaVB", dataset: no-chain,
         metric: heldout_log_density, statistic: lead, rival: cvb, at_least: -0.005, digits: 4}
  autocorrelated:
    title: CopulaVB on autocorrelated rows
    rows:
      - {label: "K is 1", dataset: autocorrelated,
         metric: true_k, at_least: 0.9}
      - {label: "90% intervals on tau cover the truth", dataset: autocorrelated,
         metric: tau_coverage, at_least: 0.85, at_most: 0.95}
