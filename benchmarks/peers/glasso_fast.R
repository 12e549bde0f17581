# Time glassoFast at its loosest threshold that reaches a KKT residual of 1e-4.
# Usage: Rscript glasso_fast.R COVARIANCE.txt PENALTY
library(glassoFast)
arguments <- commandArgs(trailingOnly = TRUE)
values <- scan(arguments[1], quiet = TRUE)
s <- matrix(values, sqrt(length(values)))
penalty <- as.numeric(arguments[2])

timed <- function(threshold) {
  start <- Sys.time()
  fit <- glassoFast(s, penalty, thr = threshold)
  list(theta = fit$wi, seconds = as.numeric(Sys.time() - start, units = "secs"))
}

threshold <- 1e-2
repeat {
  run <- timed(threshold)
  slope <- solve(run$theta) - s
  residual <- max(ifelse(run$theta != 0, abs(slope - penalty * sign(run$theta)), abs(slope) - penalty))
  if (residual <= 1e-4 || threshold < 1e-12) break
  # Half a decade at a time, or several when the residual is still decades away.
  threshold <- threshold / sqrt(10)^max(1, floor(log10(residual / 1e-4)))
}
times <- run$seconds
while (sum(times) < 0.5) times <- c(times, timed(threshold)$seconds)
cat(sprintf('{"seconds": %g, "residual": %g, "version": "%s"}\n',
            min(times), residual, as.character(packageVersion("glassoFast"))))
