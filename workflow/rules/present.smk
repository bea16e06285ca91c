"""Turn the scores into tables, figures and a report."""


rule tables:
    input:
        code("write_tables.py"),
        scored=expand(SCORED, dataset=study.datasets),
        memory=expand(MEMORY, method=study.weighed),
    output:
        expand(RESULTS / "tables/{name}.{suffix}", name=study.tables, suffix=["csv", "md", "tex"]),
        tables=TABLES,
        scores=RESULTS / "scores.csv",
    log:
        LOGS / "tables.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes,
        runtime=20,
    params:
        study=vars(study),
    script:
        "../scripts/write_tables.py"


rule draw_scores:
    input:
        code("draw_scores.py"),
        scored=expand(SCORED, dataset=study.datasets),
    output:
        figure_files(study.score_figures),
    log:
        LOGS / "figures.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes,
        runtime=20,
    params:
        study=vars(study),
        folder=lambda wildcards: str(FIGURES),
        settings=config["figures"],
    script:
        "../scripts/draw_scores.py"


rule draw_fits:
    input:
        code("draw_fits.py"),
        dataset=DATASET,
        fits=expand(FIT, method=study.methods, allow_missing=True),
    output:
        figure_files(fit_figures(["{dataset}"])),
    log:
        LOGS / "figures/{dataset}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes,
        runtime=minutes,
    params:
        study={"datasets": {}, "methods": study.methods, "metrics": {}, "sweeps": {}},
        folder=lambda wildcards: str(FIGURES),
        settings=config["figures"],
    script:
        "../scripts/draw_fits.py"


rule report:
    input:
        code("write_report.py"),
        str(module_file("copulavb.benchmark.report.page").with_suffix(".html")),
        list(report_images().values()),
        tables=TABLES,
    output:
        RESULTS / "report.html",
    log:
        LOGS / "report.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes,
        runtime=20,
    params:
        images=report_images(),
        config=config,
    script:
        "../scripts/write_report.py"
