# snakemake --profile workflow/profiles/slurm
# Each rule states its own threads, memory and run time; a retry asks for more of the last two.
executor: slurm
jobs: 64
retries: 1
latency-wait: 60
# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
