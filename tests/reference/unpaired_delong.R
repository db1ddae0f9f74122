# The source of the unpaired figures in test_reference_values.py: Rscript tests/reference/unpaired_delong.R
library(pROC)
a <- roc(c(1, 1, 1, 1, 1, 0, 0, 0, 0, 0), c(9, 8, 7, 5, 3, 6, 4, 2, 1, 0), levels = c(0, 1), direction = "<")
b <- roc(c(1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0), c(2, 7, 4, 4, 8, 3, 9, 0, 6, 4, 1), levels = c(0, 1), direction = "<")
test <- roc.test(a, b, method = "delong", paired = FALSE)
cat(format(packageVersion("pROC")), format(c(test$statistic, test$p.value), digits = 15), "\n")
