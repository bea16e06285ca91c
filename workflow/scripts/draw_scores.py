from copulavb.benchmark.figures.drawing import Drawer
from copulavb.benchmark.figures.style import method_colours
from copulavb.benchmark.jobs.handover import start_log, working
from copulavb.benchmark.metrics.results import load_results
from copulavb.benchmark.study import Study

start_log(snakemake.log[0])
study = Study(**snakemake.params.study)
results = load_results(study, snakemake.input.scored)
colours = method_colours(study.methods, snakemake.params.settings["colours"])
drawer = Drawer(study, colours, snakemake.params.folder, snakemake.params.settings)
with working():
    drawer.draw_scores(results)
