"""Builds the manual as a site: make docs"""

from importlib import metadata

project = "SupplyMind"
project_copyright = "The SupplyMind contributors"
release = metadata.version("supplymind")

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
myst_heading_anchors = 4
autodoc_default_options = {"members": True, "undoc-members": True, "exclude-members": "model_config"}
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_preserve_defaults = True
default_role = "code"
