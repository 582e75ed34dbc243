"""The extensions that can be written. The command line checks them before it imports anything heavy."""

SAVED = ".dprime"
TABLES = (".csv", ".xlsx", ".parquet", ".md", ".tex", ".html", ".json")
FIGURES = (".svg", ".pdf", ".png")
DRAWS = (".csv", ".parquet", ".nc")
EXTENSIONS = (SAVED, *TABLES, *FIGURES)
