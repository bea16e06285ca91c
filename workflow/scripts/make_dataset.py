from copulavb.benchmark.jobs.handover import load_function, save, start_log, working

start_log(snakemake.log[0])
make_dataset = load_function(snakemake.params.maker)
with working():
    dataset = make_dataset(snakemake.params.settings)
save(dataset, snakemake.output[0])
