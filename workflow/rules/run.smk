"""What happens once a run: checks before the first job, and a summary after the last."""

from copulavb.benchmark.jobs.run import Run

this_run = Run(RESULTS)


onstart:
    from copulavb.benchmark.jobs.preflight import check_study

    if workflow.local_exec:
        # The limit on submissions is for clusters, and its timers pile up and burn CPU.
        workflow.scheduler.job_rate_limiter = None
    try:
        this_run.claim()
        check_study(study)
    except ValueError as error:
        raise WorkflowError(f"Nothing was started: {error}") from None


onsuccess:
    logger.info(this_run.summary())
