"""Turn the scores into tables, figures and a report."""


rule tables:
    input:
        code("write_tables.py"),
        scored=expand(SCORED, batch=study.batches),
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
        scored=expand(SCORED, batch=study.batches),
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


# Which figures a batch gets depends on its data sets, so each batch has a rule of its own.
for batch, names in study.batches.items():
    if fit_figures(names):

        rule:
            name:
                f"draw_fits_{batch}"
            input:
                code("draw_fits.py"),
                data=expand(DATA, batch=batch),
                fits=fits_of(batch),
            output:
                figure_files(fit_figures(names)),
            log:
                LOGS / f"figures/{batch}.log",
            conda:
                ENVIRONMENT
            threads: 1
            resources:
                mem_mb=megabytes,
                runtime=minutes,
            params:
                study=vars(part_of(batch)),
                datasets=[name for name in names if name in study.detailed],
                methods=list(study.methods),
                folder=lambda wildcards: str(FIGURES),
                settings=config["figures"],
            script:
                "../scripts/draw_fits.py"


rule report:
    input:
        code("write_report.py"),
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
        study=vars(study),
    script:
        "../scripts/write_report.py"
