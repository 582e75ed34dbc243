dp <- reticulate::import("dprime", delay_load = TRUE)  # as packages do; the manual's page has the plain way
trials <- read.csv(dp$example())
refusal <- function(code) tryCatch({ code; "" }, dprime_input_error = conditionMessage)
says <- function(text, part) grepl(part, text, fixed = TRUE)
formulas <- function(result) result$to_dict()$formulas
d_of <- function(...) dp$fit(...)$to_frame()$d

# Missing values of every type are blanks, and never answers.
said <- trials$rating > 3
for (answers in list(said, as.integer(said), as.double(said), ifelse(said, "old", "new"), factor(said), addNA(said))) {
  answers[1:5] <- NA
  gappy <- cbind(trials[1:4], response = answers, day = as.Date(NA), seen = NA)
  stopifnot(
    says(refusal(dp$read(gappy)), "blank in rows 1, 2, 3, 4 and 5"),
    dp$read(gappy, missing = NA)$trials == 3835
  )
}
stopifnot(
  says(refusal(dp$read(gappy)), 'dp$read(data, missing=c("response="))'),
  says(refusal(dp$fit("1ht", c(75L, NA, 30L, 20L))), "The count of misses is missing")
)

# Factors: their order, numbers as their labels, labels beyond ASCII, and haven's codes.
levels <- c("30", "10", "20")
trials$soa <- ordered(rep_len(levels, nrow(trials)), c(levels, "unused"))
trials$depth <- factor(iconv(ifelse(trials$condition == "deep", "früh", "spät"), "UTF-8", "latin1"), c("spät", "früh"))
trials$coded <- structure(1 + (trials$condition == "deep"), labels = c(low = 1, high = 2), class = "haven_labelled")
by_soa <- dp$fit("evsd", tibble::as_tibble(trials), d ~ soa)
saveRDS(trials, "trials.rds")
stopifnot(
  identical(formulas(by_soa)[1], "d ~ C(soa)"),
  identical(formulas(dp$fit("evsd", "trials.rds", d ~ soa)), formulas(by_soa)),
  identical(formulas(dp$fit("evsd", trials, d ~ log(soa)))[1], "d ~ log(soa)"),
  identical(by_soa$counts()$soa, factor(rep(levels, each = 12), levels)),
  identical(levels(as.data.frame(dp$measures(trials, by = "depth"))$depth), c("spät", "früh")),
  identical(levels(as.data.frame(dp$measures(trials, by = "coded"))$coded), c("low", "high")),
  dp$measures(trials, by = c("participant", "depth"))$contrast("dprime")$to_frame()$reference == "spät"
)
labels <- reticulate::py_eval("lambda figure: [text.get_text() for text in figure.legends[0].texts]")
stopifnot(identical(labels(by_soa$plot("roc"))[1:3], levels))

# Formulas, lists and vectors.
stopifnot(
  identical(formulas(dp$fit(dp$evsd, trials, list(d ~ condition, . ~ 1))), "d ~ condition"),
  identical(formulas(dp$fit(dp$evsd(), trials, list(d = ~condition, `*` = "1"))), "d ~ condition"),
  identical(formulas(dp$priors("evsd", trials, c(d ~ condition + (1 | participant), . ~ 1))),
            "d ~ condition + (1 | participant)"),
  all.equal(d_of("1ht", c(misses = 25, hits = 75, correct_rejections = 20, false_alarms = 30)), 0.375),
  all.equal(d_of("uvsd", xtabs(~ rating + stimulus, trials)), d_of("uvsd", trials)),
  dp$read(trials, where = list(participant = c("p01", "p02"), condition = "deep"))$trials == 320,
  says(refusal(dp$compare(list("uvsd", equal = "evsd"), trials)), "a name of its own"),
  identical(dp$compare(list(one = by_soa, other = "uvsd"))$names, c("one", "other"))
)

# What comes back.
options(width = 70)
coefficients <- dp$sample("evsd", trials, draws = 20, chains = 2, seed = 2^31)$coefficients
stopifnot(
  identical(class(coefficients), "data.frame"),
  identical(coefficients$group[1], NA_character_),
  is.integer(by_soa$counts()$observed),
  is.logical(as.data.frame(dp$measures(trials))$corrected),
  nchar(capture.output(by_soa)[1]) <= 70
)
png("figure.png")
by_soa$plot("bars")
invisible(dev.off())
stopifnot(sd(png::readPNG("figure.png")) > 0.05)

# Other Python code is converted as before.
stopifnot(reticulate::py_eval("lambda x: type(x).__name__")(1) == "float")

explorer <- dp$explore(trials, port = 0, browser = FALSE)
page <- system2(Sys.getenv("RETICULATE_PYTHON"), stdout = TRUE, c(
  "-c", shQuote("import sys, urllib.request as u; print(u.urlopen(sys.argv[1], timeout=60).status)"), explorer$address
))
explorer$stop()
stopifnot(page == "200")
cat("done\n")
