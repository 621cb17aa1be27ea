"""What the environments share. It names none of them, and finds each through its entry point.

The names in `__init__.pyi` are what a new environment or a privileged policy needs. They load on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
