from pathlib import Path

from copulavb.benchmark.jobs.handover import start_log, working
from copulavb.benchmark.report.page import render_report
from copulavb.benchmark.study import Study
from copulavb.benchmark.tables.table import load_tables

start_log(snakemake.log[0])
with working():
    tables = load_tables(snakemake.input.tables)
    study = Study(**snakemake.params.study)
    page = render_report(study, tables, snakemake.params.images, snakemake.params.config)
Path(snakemake.output[0]).write_text(page, encoding="utf-8")
