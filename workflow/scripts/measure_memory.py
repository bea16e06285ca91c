from copulavb.benchmark.data.synthetic import declared_scenario
from copulavb.benchmark.jobs.handover import save, start_log, working
from copulavb.benchmark.methods.cvb import peak_megabytes

start_log(snakemake.log[0])
with working():
    scenario = declared_scenario(snakemake.params.scenario["clusters"])
    X, _ = scenario.sample(snakemake.params.rows, 0)
    peak = peak_megabytes(X, scenario.n_clusters, **snakemake.params.method["options"])
save(peak, snakemake.output[0])
