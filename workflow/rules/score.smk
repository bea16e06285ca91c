"""Score every fit, by one definition of each metric."""


rule score:
    input:
        code("score.py"),
        metric_sources,
        dataset=DATASET,
        fits=expand(FIT, method=study.methods, allow_missing=True),
    output:
        SCORED,
    log:
        LOGS / "scores/{dataset}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes,
        runtime=minutes,
    params:
        methods=list(study.methods),
        metrics=study.metrics,
        replicates=config["bootstrap_replicates"],
    script:
        "../scripts/score.py"
