"""Fit each method. A job covers every seed and K of a batch, since each job pays to start."""


rule compile_kernels:
    input:
        code("compile_kernels.py"),
    output:
        touch(COMPILED),
    log:
        LOGS / "compile.log",
    conda:
        ENVIRONMENT
    priority: 2
    threads: 1
    resources:
        mem_mb=2000,
        runtime=20,
    params:
        libraries=LIBRARIES,
    script:
        "../scripts/compile_kernels.py"


rule fit:
    input:
        code("fit.py"),
        method_sources,
        data=[DATA],
    output:
        FITS,
    log:
        LOGS / "fits/{method}/{batch}.log",
    wildcard_constraints:
        method=any_of(m for m in study.methods if m not in config["batched_methods"]),
    conda:
        ENVIRONMENT
    priority: 1
    threads: method_threads
    resources:
        mem_mb=megabytes,
        runtime=minutes,
    params:
        method=method_settings,
        datasets=method_datasets,
        libraries=LIBRARIES,
    script:
        "../scripts/fit.py"


use rule fit as fit_batch with:
    input:
        code("fit.py"),
        method_sources,
        data=expand(DATA, batch=study.batches),
    output:
        expand(FITS, batch=study.batches, allow_missing=True),
    log:
        LOGS / "fits/{method}.log",
    wildcard_constraints:
        method=any_of(config["batched_methods"]),


rule measure_memory:
    input:
        code("measure_memory.py"),
        method_sources,
    output:
        MEMORY,
    log:
        LOGS / "memory/{method}.log",
    conda:
        ENVIRONMENT
    threads: method_threads
    resources:
        mem_mb=4000,
        runtime=20,
    params:
        method=method_settings,
        scenario=config["dataset_definitions"]["frank"],
        rows=MEMORY_ROWS,
        libraries=LIBRARIES,
    script:
        "../scripts/measure_memory.py"
