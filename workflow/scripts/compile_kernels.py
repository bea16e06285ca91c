from copulavb.benchmark.jobs.handover import start_log
from copulavb.benchmark.methods.cvb import compile_kernels

start_log(snakemake.log[0])
compile_kernels()
