"""Tables, graphs and plots of traces.

Each is made from a trace, a recorded episode, a file, a folder, or a list of these, and most take a `range`
of rounds. A table begins with `trace` (a running number), `task`, `seed`, `policy` and `privileged`.
The names in `__init__.pyi` load on first use, so that a table does not wait for Matplotlib.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
