# Usage: Rscript peers_r.R TASK K SEED, in a folder that holds rows.txt. K = 0 lets mclust choose.
# Each answer goes into a file of its own in that folder.
arguments <- commandArgs(trailingOnly = TRUE)
k <- as.integer(arguments[2])
rows <- as.matrix(read.table("rows.txt"))

timed <- function(call) {
  set.seed(as.integer(arguments[3]))
  seconds <- system.time(fit <- call())[["elapsed"]]
  list(fit = fit, seconds = seconds)
}

fit_mclust <- function() {
  suppressMessages(library(mclust))
  # R loads code at its first use. A small fit beforehand keeps that out of the time.
  Mclust(iris[1:30, 1:2], G = 2, verbose = FALSE)
  run <- timed(function() Mclust(rows, G = if (k > 0) k else 1:9, verbose = FALSE))
  if (is.null(run$fit)) stop("every covariance model is singular")
  parameters <- run$fit$parameters
  variance <- parameters$variance
  list(
    seconds = run$seconds, weights = parameters$pro, means = parameters$mean,
    covariances = if (ncol(rows) > 1) variance$sigma else rep_len(variance$sigmasq, run$fit$G)
  )
}

fit_vineclust <- function() {
  suppressMessages(library(vineclust))
  run <- timed(function() vcmm(rows, total_comp = k, methods = "gmm"))
  saveRDS(run$fit$output, "fit.rds")
  list(seconds = run$seconds)
}

# Each row's density in each cluster, times the cluster's weight.
weigh_vineclust <- function() {
  fit <- readRDS("fit.rds")
  joint <- sapply(seq_along(fit$mixture_prob), function(j) {
    vine <- VineCopula::RVineMatrix(
      fit$vine_structure[, , j], fit$bicop_familyset[, , j],
      fit$bicop_param[, , j], fit$bicop_param2[, , j]
    )
    fit$mixture_prob[j] * vineclust::dvcmm(
      rows, fit$margin[, j, drop = FALSE], fit$marginal_param[, , j, drop = FALSE], list(vine), 1
    )
  })
  list(joint = joint)
}

answers <- get(arguments[1])()
for (name in names(answers)) writeLines(sprintf("%.17g", answers[[name]]), paste0(name, ".out"))
