from copulavb.benchmark.jobs.handover import load, save, start_log, working
from copulavb.benchmark.metrics.catalogue import with_extras
from copulavb.benchmark.metrics.scoring import score_dataset

start_log(snakemake.log[0])
dataset = load(snakemake.input.dataset)
fits = dict(zip(snakemake.params.methods, map(load, snakemake.input.fits), strict=True))
metrics = with_extras(snakemake.params.metrics)
with working():
    scored = score_dataset(dataset, fits, metrics, snakemake.params.replicates)
save(scored, snakemake.output[0])
