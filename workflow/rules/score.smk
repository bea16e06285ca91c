"""Score every fit, by one definition of each metric."""


rule score:
    input:
        code("score.py"),
        metric_sources,
        data=DATA,
        fits=lambda wildcards: fits_of(wildcards.batch),
    output:
        SCORED,
    log:
        LOGS / "scores/{batch}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes,
        runtime=minutes,
    params:
        study=lambda wildcards: vars(part_of(wildcards.batch)),
        libraries=LIBRARIES,
        replicates=config["bootstrap_replicates"],
    script:
        "../scripts/score.py"
