from copulavb.benchmark.figures.drawing import Drawer
from copulavb.benchmark.figures.style import method_colours
from copulavb.benchmark.jobs.fitting import load_fits
from copulavb.benchmark.jobs.handover import load, start_log, working
from copulavb.benchmark.study import Study

start_log(snakemake.log[0])
study, settings = Study(**snakemake.params.study), snakemake.params.settings
data, fits = load(snakemake.input.data[0]), load_fits(study.methods, snakemake.input.fits)
colours = method_colours(snakemake.params.methods, settings["colours"])
drawer = Drawer(study, colours, snakemake.params.folder, settings)
with working():
    for name in snakemake.params.datasets:
        drawer.draw_fits(name, data[name], fits[name])
