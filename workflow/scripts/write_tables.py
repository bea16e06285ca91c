from pathlib import Path

from copulavb.benchmark.jobs.handover import load, start_log, working
from copulavb.benchmark.metrics.results import load_results
from copulavb.benchmark.study import Study
from copulavb.benchmark.tables.assembly import build_tables, write_tables

start_log(snakemake.log[0])
study = Study(**snakemake.params.study)
results = load_results(study, snakemake.input.scored)
memory = dict(zip(study.weighed, map(load, snakemake.input.memory), strict=True))
with working():
    results.write_scores(snakemake.output.scores)
    write_tables(build_tables(results, memory), Path(snakemake.output.tables))
