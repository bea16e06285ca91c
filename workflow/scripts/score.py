from copulavb.benchmark.jobs.fitting import load_fits
from copulavb.benchmark.jobs.handover import load, save, start_log, working
from copulavb.benchmark.metrics.catalogue import with_extras
from copulavb.benchmark.metrics.scoring import chosen_metrics, score_dataset
from copulavb.benchmark.study import Study

start_log(snakemake.log[0])
study = Study(**snakemake.params.study)
fits = load_fits(study.methods, snakemake.input.fits)
metrics, scored = with_extras(study.metrics), {}
with working():
    for name, dataset in load(snakemake.input.data).items():
        own = chosen_metrics(metrics, study.datasets[name])
        scored[name] = score_dataset(dataset, fits[name], own, snakemake.params.replicates)
save(scored, snakemake.output[0])
