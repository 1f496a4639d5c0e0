site_name: surprise-wrappers
site_description: An exploration bonus for unmodified Stable-Baselines3 agents
use_directory_urls: false
theme:
  font: false
  features: [content.code.copy, navigation.sections]
markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., envs]
          options:
            docstring_style: sphinx
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false
nav:
  - index.md
  - tutorial.md
  - How to:
      - zoo.md
      - own-loop.md
      - own-bonus.md
      - off-policy.md
      - pixels.md
      - saving.md
      - troubleshooting.md
      - compare.md
      - suite.md
      - replay.md
      - skills.md
  - Explanation:
      - how-it-works.md
      - paper.md
      - results.md
  - Reference:
      - usage.md
      - tasks.md
      - api.md
      - contributing.md
