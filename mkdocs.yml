site_name: dprime
site_description: Signal detection and threshold models, by maximum likelihood and hierarchical Bayes
use_directory_urls: false  # so that the site opens from a folder, without a server

theme:
  name: readthedocs
  highlightjs: false  # it would load from another host
  navigation_depth: 2
extra_css: [manual.css]
hooks: [scripts/reference_pages.py]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Start: index.md
  - Tutorials:
      - A 2 × 2 table: tutorials/high-threshold.md
      - Unequal variance or dual process: tutorials/recognition.md
      - The M-ratio across conditions: tutorials/metacognition.md
      - Theories of confidence: tutorials/confidence-models.md
      - A tree from TreeBUGS: tutorials/source-monitoring.md
  - Data and models:
      - data.md
      - files.md
      - models.md
      - own-models.md
      - study.md
      - formulas.md
  - Analysis:
      - measures.md
      - fitting.md
      - comparing.md
      - sampling.md
      - posterior.md
      - bootstrap.md
      - planning.md
      - clusters.md
  - Fields:
      - confidence.md
      - psychometric.md
      - lineups.md
      - readers.md
      - sensory.md
  - Output:
      - report.md
      - figures.md
      - saving.md
      - explorer.md
  - Reference:
      - from-r.md
      - command-line.md
      - api.md
      - migrating.md
      - benchmarks.md
      - architecture.md
