from copulavb.benchmark.jobs.fitting import fit_all
from copulavb.benchmark.jobs.handover import load, save, start_log

start_log(snakemake.log[0])
for dataset, output in zip(snakemake.input.datasets, snakemake.output, strict=True):
    save(fit_all(snakemake.params.method, load(dataset).tasks()), output)
