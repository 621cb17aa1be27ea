"""What `copy.copy` means for anything that holds a game."""

import copy
from typing import Self


class CopiedWhole:
    """A shallow copy would share the game, which nobody wants."""

    def __copy__(self) -> Self:
        return copy.deepcopy(self)
