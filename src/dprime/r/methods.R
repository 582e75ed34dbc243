# What R's values mean to dprime, and how its results behave in R. Importing dprime under reticulate runs this.
# Only dprime's own objects are affected, so other Python code is converted as before.

values <- function(convert = TRUE) reticulate::import("dprime.r.values", convert = convert)

refuse <- function(...) stop(errorCondition(paste0(...), class = "dprime_input_error"))

# Arguments

to_python <- function(x) {
  if (reticulate::is_py_object(x) || is.null(x) || is.function(x)) return(x)
  if (is.language(x)) return(formula_text(x))
  if (is.data.frame(x)) return(frame_to_python(x))
  if (length(dim(x)) > 1) {
    # Labels say what each count is, so they must not be dropped.
    if (is.table(x)) return(frame_to_python(as.data.frame(x, responseName = "count")))
    if (is.matrix(x) && !is.null(colnames(x))) return(frame_to_python(as.data.frame(x)))
    return(if (is.numeric(x) || is.logical(x)) unname(x + 0) else x)  # only a double's NA survives
  }
  if (is.list(x)) return(lapply(checked_names(x), to_python))
  if (length(x) != 1 || !is.null(names(x))) {
    return(lapply(checked_names(as.list(stats::setNames(as.vector(plain(x)), names(x)))), to_python))
  }
  x <- as.vector(plain(x))
  if (is.na(x)) return("")  # as dprime writes a blank
  # R's users write 1 for 1L.
  if (is.double(x) && x == trunc(x) && abs(x) < 2^53) return(whole_number(x))
  x
}

plain <- function(x) if (is.object(x) && !is.numeric(x)) as.character(x) else x  # factors, dates and paths

whole_number <- function(x) {
  if (abs(x) < 2^31) as.integer(x) else reticulate::import_builtins(convert = FALSE)$int(x)
}

checked_names <- function(x) {
  if (!is.null(names(x)) && (!all(nzchar(names(x))) || anyDuplicated(names(x)))) {
    refuse("Give every element of a list or vector a name of its own, or name none. The names are ",
           paste0('"', names(x), '"', collapse = ", "), ".")
  }
  x
}

formula_text <- function(x) {
  text <- function(part) paste(trimws(deparse(part, width.cutoff = 500, backtick = TRUE)), collapse = " ")
  if (!is.call(x) || !identical(x[[1]], quote(`~`))) return(text(x))
  left <- if (length(x) == 2) "" else if (identical(x[[2]], quote(.))) "*" else text(x[[2]])
  trimws(paste(left, "~", text(x[[length(x)]])))
}

frame_to_python <- function(x) {
  columns <- flat_columns(x)
  row_names <- attr(x, "row.names")
  declared <- function(pairs) Filter(length, lapply(columns, pairs))
  values(FALSE)$frame(
    as.list(names(columns)),
    unname(lapply(columns, column_to_python)),
    if (is.character(row_names) && !all(grepl("^[0-9.]+$", row_names))) as.list(row_names),
    declared(function(column) pairs_of(attr(column, "labels", TRUE), names(attr(column, "labels", TRUE)))),
    declared(function(column) {
      codes <- attr(column, "na_values")
      pairs_of(c(codes, attr(column, "na_range")[1]), c(codes, attr(column, "na_range")[2]))
    })
  )
}

pairs_of <- function(first, second) unname(Map(list, unname(first), second))

# A column may be a matrix or a frame, as those of scale() and aggregate() are.
flat_columns <- function(x) {
  parts <- lapply(seq_along(x), function(place) {
    column <- x[[place]]
    name <- names(x)[place]
    if (length(dim(column)) < 2) return(stats::setNames(list(column), name))
    inner <- flat_columns(as.data.frame(column))
    stats::setNames(inner, if (length(inner) == 1) name else paste(name, names(inner), sep = "."))
  })
  do.call(c, c(list(list()), parts))
}

column_to_python <- function(x) {
  codes <- function(labels) array(match(x, labels, nomatch = 0L) - 1L)
  if (is.factor(x)) {
    labels <- setdiff(levels(x), NA)
    return(values(FALSE)$factor(codes(labels), as.list(enc2utf8(labels))))
  }
  if (is.logical(x)) return(values(FALSE)$logical(array(x %in% TRUE), array(is.na(x))))
  if (is.numeric(x) && !inherits(x, "integer64")) {
    x <- as.vector(unclass(x))
    return(array(if (anyNA(x)) as.double(x) else x))
  }
  x <- as.character(if (inherits(x, "haven_labelled")) unclass(x) else x)
  labels <- setdiff(x, NA)
  values(FALSE)$text(codes(labels), as.list(enc2utf8(labels)))
}

# Results

frame_to_r <- function(x) {
  x <- reticulate::py_to_r(reticulate::py_get_attr(x, "__dict__"))
  columns <- lapply(x$columns, function(column) {
    if (!is.null(column$mode)) {
      numbers <- as.vector(column$numbers)
      return(as.vector(replace(numbers, is.na(numbers), NA), column$mode))
    }
    codes <- as.integer(column$codes)
    codes[codes == 0] <- NA
    if (is.null(column$levels)) return(as.character(column$labels)[codes])
    structure(codes, levels = as.character(column$levels), class = "factor")
  })
  structure(columns, names = as.character(x$names), row.names = .set_row_names(x$rows), class = "data.frame")
}

from_python <- function(evaluated) {
  x <- tryCatch(evaluated, dprime.errors.InputError = function(error) refuse(reticulate::py_str(error)))
  if (is.null(x)) return(invisible())
  if (is.atomic(x) && length(dim(x)) == 1) as.vector(x) else x
}

# reticulate calls this for every function that enters R, even from a module that was imported with delay_load.
wrap_function <- function(x) {
  home <- reticulate::py_to_r(reticulate::py_get_attr(x, "__module__", silent = TRUE))
  if (!is.character(home) || !startsWith(home, "dprime.") || startsWith(home, "dprime.r.")) return(x)
  translating <- function(...) {
    given <- lapply(list(...), to_python)
    is_named <- if (is.null(names(given))) logical(length(given)) else nzchar(names(given))
    from_python(values()$call(x, unname(given[!is_named]), checked_names(given[is_named])))
  }
  attributes(translating) <- attributes(x)  # to reticulate, it stays the Python object
  translating
}

member <- function(x, name) from_python(values()$attribute(x, name))

print_result <- function(x, ...) {
  writeLines(reticulate::import("dprime.output.text")$as_text(x$sections(), getOption("width")))
  invisible(x)
}

draw_figure <- function(x, ...) {
  content <- reticulate::import("dprime.output.figures.style", convert = FALSE)$rendered(x, "png", 200L)
  picture <- png::readPNG(reticulate::import_builtins()$bytearray(content), native = TRUE)
  grid::grid.newpage()
  grid::grid.raster(picture)
  invisible(x)
}

plot_object <- function(x, y = NULL, ...) draw_figure(x$plot(y, ...))

result <- "dprime.result.Result"
model <- "dprime.models.model.Model"
family <- "dprime.models.model.Family"
for (class in c("dprime.r.RModule", family, result, model)) .S3method("$", class, member)
for (class in c(result, model)) .S3method("plot", class, plot_object)
.S3method("print", result, print_result)
.S3method("summary", result, function(object, ...) object)
.S3method("as.data.frame", result, function(x, ...) x$to_frame())
.S3method("print", "dprime.output.figures.style.StyledFigure", draw_figure)
registerS3method("py_to_r", "dprime.r.values.LeavingFrame", frame_to_r, asNamespace("reticulate"))
for (class in c(family, paste0("python.builtin.", c("function", "method", "type")))) {
  registerS3method("py_to_r_wrapper", class, wrap_function, asNamespace("reticulate"))
}
