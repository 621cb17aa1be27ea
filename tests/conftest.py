import os

# Compiled code checks no bounds by itself. Numba reads this when first imported, here and in subprocesses.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
