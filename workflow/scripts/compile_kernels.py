from copulavb.benchmark.cvb import compile_kernels
from copulavb.benchmark.jobs import start_log

start_log(snakemake.log[0])
compile_kernels()
