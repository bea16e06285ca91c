# Usage: Rscript r_peers.R PEER K FOLDER, where K = 0 asks mclust to choose by BIC.
# Reads train.txt and test.txt in FOLDER, and writes one file there for each answer.
arguments <- commandArgs(trailingOnly = TRUE)
peer <- arguments[1]
k <- as.integer(arguments[2])
setwd(arguments[3])
suppressMessages(library(peer, character.only = TRUE))
read_rows <- function(name) matrix(scan(name, quiet = TRUE), ncol = 2, byrow = TRUE)
train <- read_rows("train.txt")
test <- read_rows("test.txt")

fit_mclust <- function(rows, k) Mclust(rows, G = if (k > 0) k else 1:8, verbose = FALSE)
fit_vineclust <- function(rows, k) vcmm(rows, total_comp = k, methods = "gmm")

mclust_answers <- function(fit) {
  parameters <- fit$parameters
  list(
    labels = fit$classification,
    log_density = dens(test, fit$modelName, parameters, logarithm = TRUE),
    weights = parameters$pro, means = parameters$mean, covariances = parameters$variance$sigma
  )
}

vineclust_answers <- function(fit) {
  output <- fit$output
  vines <- lapply(seq_len(k), function(j) {
    VineCopula::RVineMatrix(
      output$vine_structure[, , j], output$bicop_familyset[, , j],
      output$bicop_param[, , j], output$bicop_param2[, , j]
    )
  })
  density <- dvcmm(test, output$margin, output$marginal_param, vines, output$mixture_prob)
  list(labels = fit$cluster, log_density = log(density))
}

# R loads code at its first use. A small fit beforehand keeps that out of the time.
fit_peer <- get(paste0("fit_", peer))
set.seed(0)
invisible(try(fit_peer(matrix(rnorm(120), ncol = 2) + rep(c(0, 8), 60), 2), silent = TRUE))

seconds <- system.time(fit <- fit_peer(train, k))[["elapsed"]]
answers <- c(get(paste0(peer, "_answers"))(fit), seconds = seconds)
for (name in names(answers)) writeLines(sprintf("%.17g", as.numeric(answers[[name]])), paste0(name, ".out"))
