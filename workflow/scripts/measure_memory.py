from copulavb.benchmark.cvb import peak_megabytes
from copulavb.benchmark.data.synthetic import declared_scenario
from copulavb.benchmark.jobs import save, start_log, working

start_log(snakemake.log[0])
with working():
    scenario = declared_scenario(snakemake.params.scenario["clusters"])
    X, _ = scenario.sample(snakemake.params.rows, 0)
    peak = peak_megabytes(X, scenario.n_clusters, **snakemake.params.method["options"])
save(peak, snakemake.output[0])
