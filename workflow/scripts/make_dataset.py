from copulavb.benchmark.jobs.handover import load_function, save, start_log, working

start_log(snakemake.log[0])
makers = map(load_function, snakemake.params.makers)
recipes = zip(snakemake.params.recipes.items(), list(makers), strict=True)
with working():
    data = {name: make_dataset(settings) for (name, settings), make_dataset in recipes}
save(data, snakemake.output[0])
