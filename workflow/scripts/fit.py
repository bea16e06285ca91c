from copulavb.benchmark.jobs.fitting import fit_all
from copulavb.benchmark.jobs.handover import load, save, start_log

start_log(snakemake.log[0])
for data, output in zip(snakemake.input.data, snakemake.output, strict=True):
    own = {name: each for name, each in load(data).items() if name in snakemake.params.datasets}
    save({name: fit_all(snakemake.params.method, each) for name, each in own.items()}, output)
