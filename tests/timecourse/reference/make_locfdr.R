# Writes locfdr.csv and locfdr_nulls.csv: what R's locfdr gives for seeded z-scores.
#
#   micromamba create -p /tmp/r -c conda-forge r-locfdr
#   cd tests/timecourse/reference && /tmp/r/bin/Rscript make_locfdr.R
library(locfdr)
set.seed(2007)
cases <- list(
  two_sided = c(rnorm(900), rnorm(50, 3), rnorm(50, -3)),
  one_sided = c(rnorm(500), rnorm(100, 2.5)),
  wide_null = c(rnorm(760, 0.2, 1.3), rnorm(40, 0, 4)),
  all_null = rnorm(500),
  heavy_tails = rt(600, 5)
)
fits <- list(theoretical_7 = c(0, 7), empirical_7 = c(1, 7), theoretical_15 = c(0, 15))
values <- nulls <- NULL
for (case in names(cases)) {
  z <- round(cases[[case]], 4)
  block <- data.frame(case, z)
  for (name in names(fits)) {
    empirical <- fits[[name]][1]
    fit <- locfdr(z, nulltype = empirical, df = fits[[name]][2], plot = 0)
    block[[name]] <- round(fit$fdr, 7)
    null <- fit$fp0[if (empirical) "mlest" else "thest", ]
    nulls <- rbind(nulls, data.frame(case, fit = name, t(round(null, 7))))
  }
  values <- rbind(values, block)
}
write.csv(values, "locfdr.csv", row.names = FALSE, quote = FALSE)
write.csv(nulls, "locfdr_nulls.csv", row.names = FALSE, quote = FALSE)
