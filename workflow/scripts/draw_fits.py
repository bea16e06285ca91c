from copulavb.benchmark.figures.drawing import Drawer
from copulavb.benchmark.jobs.handover import load, start_log, working
from copulavb.benchmark.study import Study

start_log(snakemake.log[0])
study = Study(**snakemake.params.study)
dataset = load(snakemake.input.dataset)
fits = dict(zip(study.methods, map(load, snakemake.input.fits), strict=True))
drawer = Drawer(study, snakemake.params.folder, snakemake.params.settings)
with working():
    drawer.draw_fits(snakemake.wildcards.dataset, dataset, fits)
