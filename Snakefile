"""Benchmark Copula Variational Bayes against Gaussian mixtures and k-means."""


configfile: os.path.join(workflow.basedir, "config.yaml")


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/score.smk"
include: "workflow/rules/present.smk"
include: "workflow/rules/run.smk"


rule all:
    default_target: True
    input:
        # The tables are committed, so only the fits show whether a fresh clone has work to do.
        [fits_of(batch) for batch in study.batches],
        RESULTS / "scores.csv",
        RESULTS / "report.html",


rule rivals:
    """Fit every method but CVB's. An edit to the estimator leaves these as they are."""
    input:
        [
            fits_of(batch, without=study.methods_of(*CVB_MODELS))
            for batch in study.batches
        ],
