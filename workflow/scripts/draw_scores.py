from copulavb.benchmark.figures.drawing import Drawer
from copulavb.benchmark.jobs.handover import start_log, working
from copulavb.benchmark.metrics.results import load_results
from copulavb.benchmark.study import Study

start_log(snakemake.log[0])
study = Study(**snakemake.params.study)
results = load_results(study, snakemake.input.scored)
with working():
    Drawer(study, snakemake.params.folder, snakemake.params.settings).draw_scores(results)
