"""Sets of cells as the bits of an integer, so that a whole floor is tested or shifted in one operation."""

from typing import NamedTuple


class Rectangle(NamedTuple):
    x: int
    y: int
    width: int
    height: int


class Floor:
    """Cell (x, y) is bit y × stride + x. A spare column keeps shifts from wrapping round to the next row."""

    def __init__(self, width: int, height: int) -> None:
        self.width, self.height, self.stride = width, height, width + 1
        self._columns = [sum(1 << row * self.stride for row in range(rows)) for rows in range(height + 1)]
        self.everywhere = self.cells(0, 0, width, height)

    def cells(self, x: int, y: int, width: int, height: int) -> int:
        return ((1 << width) - 1) * self._columns[height] << y * self.stride + x

    def beside(self, cells: int) -> int:
        """The cells that share an edge with any of these."""
        return (cells << 1 | cells >> 1 | cells << self.stride | cells >> self.stride) & self.everywhere

    def corners_that_fit(self, free: int, width: int, height: int) -> int:
        """Every top-left cell from which a rectangle of this size covers only free cells."""
        for length, unit in (width, 1), (height, self.stride):
            checked = 1
            while checked < length:
                more = min(checked, length - checked)
                free &= free >> more * unit
                checked += more
        return free

    def walkable(self, free: int, start: Rectangle) -> int:
        """The cells that a rectangle sweeps when it slides every way it can from `start`."""
        standing_room = self.corners_that_fit(free, start.width, start.height)
        reached, before = self.cells(start.x, start.y, 1, 1) & standing_room, 0
        while reached != before:
            before = reached
            reached |= self.beside(reached) & standing_room
        for _ in range(start.width - 1):
            reached |= reached << 1
        for _ in range(start.height - 1):
            reached |= reached << self.stride
        return reached

    def first(self, cells: int) -> tuple[int, int]:
        """The (x, y) that a scan of the rows, each from the left, meets first."""
        y, x = divmod((cells & -cells).bit_length() - 1, self.stride)
        return x, y

    def points(self, cells: int) -> list[tuple[int, int]]:
        """Every (x, y), in scan order."""
        digits = enumerate(reversed(f"{cells:b}"))
        return [(bit % self.stride, bit // self.stride) for bit, digit in digits if digit == "1"]
