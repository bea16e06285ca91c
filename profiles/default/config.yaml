# Snakemake reads this on every run. Its own lock outlives a killed run, and half-written files
# then stop the next one. workflow/rules/run.smk takes a lock that ends with its process, so the
# same command can resume.
nolock: true
rerun-incomplete: true
