from copulavb.benchmark.data.extracts import rebuild
from copulavb.benchmark.jobs.handover import start_log

start_log(snakemake.log[0])
rebuild(snakemake.input.wheels, snakemake.output[0], snakemake.input.committed)
