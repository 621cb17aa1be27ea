"""Builds the manual as a site: make docs"""

from importlib import metadata

project = "SupplyMind"
project_copyright = "The SupplyMind contributors"
release = metadata.version("supplymind")

extensions = ["myst_parser"]
html_theme = "furo"
myst_heading_anchors = 4
html_static_path = ["static"]
html_css_files = ["wide.css"]
html_title = f"SupplyMind {release}"
