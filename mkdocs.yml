# The manual as a site: `make docs`. It opens from disk, and loads nothing from the network.
site_name: medsyn
strict: true
hooks: [docs/site/hook.py]
exclude_docs: /site/hook.py
watch: [README.md, CHANGELOG.md, src]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
extra_css: [site/style.css]
extra:
  polyfills: [site/iframe-worker.js]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - offline
  - mkdocstrings:
      handlers:
        python:
          paths: [.typing]
          options:
            docstring_style: google
            docstring_section_style: list
            heading_level: 3
            members_order: source
            separate_signature: true
            show_if_no_docstring: true
            show_root_heading: true
            show_root_full_path: false
            show_source: false

# The hook adds index.md, changelog.md and benchmarks.md from outside docs/.
nav:
  - Home: index.md
  - Tutorials:
      - Compare encoders: first-sweep.md
      - From one name to a validated cohort: walkthrough.md
  - Training and comparing encoders:
      - Training: training.md
      - Data: data.md
      - Models: models.md
      - The hybrid model: hybrid.md
      - Your own model: own-model.md
      - Evaluation: evaluation.md
      - Linking: linking.md
      - The study: study.md
      - The report: report.md
      - Clusters: clusters.md
      - wandb: wandb.md
  - Lexicons and cohorts:
      - Building and asking: lexicon.md
      - Vocabularies: vocabularies.md
      - The pair judge: judge.md
      - The concept judge: concept-judge.md
      - Reviewing: review.md
      - Your own lists: lists.md
      - Cohorts: cohort.md
      - A row for each patient: patients.md
      - Definitions: definitions.md
      - How a note is read: rules.md
      - Validation: validation.md
      - Exports: exports.md
      - How a build works: building.md
      - Updates: updates.md
  - Your notes:
      - File formats: formats.md
      - Versions and patients: versions.md
      - Cleaning: cleaning.md
      - Privacy: privacy.md
      - Without a network: offline.md
  - Reference:
      - Commands: commands.md
      - Python: python.md
      - Glossary: glossary.md
      - Changelog: changelog.md
  - Measurements:
      - Results: results.md
      - Speed: speed.md
      - A build's time and memory: scale.md
      - Benchmarks: benchmarks.md
      - What is untested: untested.md
  - Development: development.md
