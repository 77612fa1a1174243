"""From the segmenter's logits to separate segments."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from adept_core.arrays import Bools, Floats, Image, Ints
from adept_core.kernels import helper, kernel
from adept_core.perception.formats import CELL, CLASSES
from adept_core.scene.colour import tint

OBJECT, SCREEN, WALL = range(3)
_MIN_CELLS = 4
_MAX_PIECES = 120
_OUTLINE_POINTS = 160
_NEIGHBOURS = ((0, 1), (1, 0), (0, -1), (-1, 0))
_MERGE_BELOW_CONTACT = 0.3
SAME_PAINT = 0.075  # distance between tints


def joined(together: Bools | Floats) -> Bools:
    """(groups, N) the members of each group that the pairs of an (N, N) matrix link."""
    group = np.arange(len(together))
    for i, j in np.argwhere(together):
        group[group == group[j]] = group[i]
    return np.asarray(group == np.unique(group)[:, None])


@dataclass(frozen=True, eq=False)
class Segments:
    """N segments on the segmenter's grid of cells."""

    index: Ints  # (rows, columns) each cell's segment, or −1
    cover: Floats  # (rows, columns) the chance that a cell shows a body
    sums: Floats  # (N, 9) cells; the chances of the three kinds; RGB and its weight; cells that have an owner
    boxes: Floats  # (N, 4) left, top, right, bottom in pixels
    borders: Floats  # (N, N, 2) the length of two segments' border, and the contact summed along it
    _points: dict[tuple[int, ...], Floats] = field(default_factory=dict, init=False)  # each is asked for many times

    def __len__(self) -> int:
        return len(self.sums)

    @property
    def cells(self) -> Floats:
        return self.sums[:, 0]

    @cached_property
    def kinds(self) -> Floats:
        """(N, 3) chances of OBJECT, SCREEN and WALL."""
        return np.asarray(self.sums[:, 1:4] / self.sums[:, 1:4].sum(axis=1, keepdims=True))

    @cached_property
    def rgb(self) -> Floats:
        return self.sums[:, 4:7] / self.sums[:, 7:8]

    def fingerprint(self, segment: int) -> bytes:
        """It stays the same for as long as a segment's logits do."""
        return b"".join((self.boxes[segment].tobytes(), self.sums[segment, :4].tobytes()))

    def same_paint(self) -> Floats:
        """(N, N)"""
        tints = tint(self.rgb)
        return np.asarray(np.linalg.norm(tints[:, None] - tints, axis=2) < SAME_PAINT)

    def is_distinct(self, segment: int) -> bool:
        """Whether the magnifier has told it from its neighbours."""
        return bool(self.sums[segment, 8] > self.cells[segment] / 2)

    def merged(self, together: Floats, min_cells: int = 0) -> Segments:
        """Join the pairs that an (N, N) matrix marks, and drop what is then too small."""
        if not together.any() and (self.cells >= min_cells).all():
            return self
        members = joined(together)
        members = members[members @ self.cells >= min_cells]
        renumbered = np.r_[(np.arange(len(members)) + 1) @ members - 1, -1].astype(np.int8)
        boxes = [(*self.boxes[m, :2].min(axis=0), *self.boxes[m, 2:].max(axis=0)) for m in members]
        borders = (members @ self.borders.transpose(2, 0, 1) @ members.T).transpose(1, 2, 0)
        sums = members @ self.sums
        sums[members.sum(axis=1) > 1, 8] = 0  # what has been joined may be several objects
        return Segments(renumbered[self.index], self.cover, sums, np.reshape(boxes, (-1, 4)), borders)

    def outline_points(self, *parts: int) -> Floats:
        """An even sample of the `border_points` of some segments taken together."""
        if parts not in self._points:
            chosen = np.zeros(len(self), np.int8)
            chosen[list(parts)] = 1
            points = border_points(self.index, self.cover, self.boxes, chosen)
            step = (len(points) // _OUTLINE_POINTS) | 1  # odd, to take both sides
            self._points[parts] = np.ascontiguousarray(points[::step])
        return self._points[parts]

    def outlines(self, segment: int) -> list[Ints]:
        """Polygons in pixels."""
        left, top, right, bottom = (self.boxes[segment] // CELL).astype(int)
        mask = np.zeros((bottom - top + 2, right - left + 2), np.uint8)
        mask[1:-1, 1:-1] = (self.index[top:bottom, left:right] == segment) * np.uint8(255)
        smooth = cv2.blur(cv2.resize(mask, None, fx=CELL, fy=CELL), (3, 3)) > 100
        corner = (int(left - 1) * CELL, int(top - 1) * CELL)
        rings = cv2.findContours(smooth.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=corner)[0]
        return [cv2.approxPolyDP(ring, 1.1, True)[:, 0].astype(np.int16) for ring in rings]


@helper
def _flood(index: Ints, key: Ints, queue: Ints, start: int, end: int, mask: int, row: int) -> int:
    """Spread the queued cells' pieces, breadth first, over cells whose keys agree under a bit mask."""
    while start < end:
        cell = queue[start]
        start += 1
        for step in (1, row, -1, -row):
            other = np.uint32(cell + step)
            if index[other] < 0 and not (key[other] ^ key[cell]) & mask:
                index[other], queue[end] = index[cell], other
                end += 1
    return end


@kernel
def _pieces(logits: Floats, small: Image, owners: Ints) -> tuple[Ints, Floats, Floats, Floats, Floats]:
    """Connected cells of one class, parted where the segmenter sees contact. Returns a Segments' fields."""
    _, rows, columns = logits.shape
    row = columns + 1  # cells are numbered along rows, with a rim of stage so that each has four neighbours
    chance = np.empty(((rows + 2) * row, CLASSES + 1), np.float32)  # set only where there may be a body
    cover = np.zeros((rows, columns), np.float32)
    key = np.zeros(len(chance), np.int16)  # the class, plus 4 at a contact, plus 8 times the owner
    covered, total_covered = np.empty(rows * columns, np.uint32), 0
    for v in range(rows):
        for u in range(columns):
            if max(logits[1, v, u], logits[2, v, u], logits[3, v, u]) > logits[0, v, u] - 5:
                cell, best, total = np.uint32((v + 1) * row + u), 1, 0.0
                for k in range(2, CLASSES):
                    best = k if logits[k, v, u] > logits[best, v, u] else best
                for k in range(CLASSES):
                    chance[cell, k] = 1 if k == best else math.exp(logits[k, v, u] - logits[best, v, u])
                    total += chance[cell, k]
                for k in range(CLASSES):
                    chance[cell, k] /= total
                cover[v, u] = 1 - chance[cell, 0]
                chance[cell, CLASSES] = 0 if owners[v, u] else 1 / (1 + math.exp(-logits[CLASSES, v, u]))
                if cover[v, u] > 0.5:
                    key[cell] = best + 4 * (chance[cell, CLASSES] > 0.5) + 8 * owners[v, u]
                    covered[total_covered] = cell
                    total_covered += 1

    index, queue = np.full(len(key), -1, np.int8), np.empty_like(covered)
    count = end = 0
    for at_contact in range(2):  # cores first; then slivers that lie wholly along a contact
        for n in range(total_covered):
            cell = covered[n]
            if index[cell] < 0 and key[cell] >> 2 & 1 == at_contact and count < _MAX_PIECES:
                index[cell], queue[end] = count, cell
                count, end = count + 1, _flood(index, key, queue, end, end + 1, ~0, row)
        if end < total_covered:
            end = _flood(index, key, queue, 0, end, ~4, row)

    sums, boxes, borders = np.zeros((count, 9)), np.zeros((count, 4)), np.zeros((count, count, 2))
    for n in range(end):
        cell = queue[n]
        v, u = cell // row - 1, cell % row
        i, contact = np.uint8(index[cell]), chance[cell, CLASSES]
        if not sums[i, 0]:
            boxes[i, 0] = boxes[i, 1] = np.inf
        boxes[i, 0], boxes[i, 1] = min(boxes[i, 0], u * CELL), min(boxes[i, 1], v * CELL)
        boxes[i, 2], boxes[i, 3] = max(boxes[i, 2], (u + 1) * CELL), max(boxes[i, 3], (v + 1) * CELL)
        purity = cover[v, u] ** 8 * (1.02 - contact)  # cells on an outline mix in other colours
        sums[i, 0] += 1
        sums[i, 7] += purity
        sums[i, 8] += owners[v, u] > 0
        for k in range(3):
            sums[i, 1 + k] += chance[cell, 1 + k]
            sums[i, 4 + k] += purity * small[v, u, k]
        for step in (1, row, -1, -row):
            other = np.uint32(cell + step)
            if index[other] >= 0 and index[other] != i:
                borders[i, index[other], 0] += 1
                apart = 1.0 * (max(key[cell], key[other]) >> 3 > 0)
                borders[i, index[other], 1] += max(contact, chance[other, CLASSES], apart)
    return index.reshape(-1, row)[1:-1, :-1].copy(), cover, sums, boxes, borders


def find_segments(logits: Floats, small: Image, owners: Ints | None = None) -> Segments:
    """`logits` is the segmenter's (5, rows, columns) output, and `small` the frame at that size.

    Where `owners` is not 0 it numbers the object that a cell shows, and the segmenter's contacts do not count.
    """
    pieces = Segments(*_pieces(logits, small, np.zeros(logits.shape[1:], np.int16) if owners is None else owners))
    length, contact = pieces.borders.transpose(2, 0, 1)
    # Where the class changes with no contact in sight, the segmenter is in two minds about one body.
    seamless = contact < _MERGE_BELOW_CONTACT * length
    return pieces.merged(seamless & pieces.same_paint() if seamless.any() else seamless, _MIN_CELLS)


@kernel
def border_points(index: Ints, cover: Floats, boxes: Floats, chosen: Ints) -> Floats:
    """(N, 3) points about the segments that `chosen` marks: u, v in pixels, and 1 where the stage lies beyond.

    Elsewhere another body or the frame's edge lies beyond, and the true outline may be further out.
    """
    rows, columns = index.shape
    points, count = np.empty((8 * (rows + columns), 3)), 0
    left, top, right, bottom = columns, rows, 0, 0
    for i in range(len(boxes)):
        if chosen[i]:
            left, top = min(left, int(boxes[i, 0]) // CELL), min(top, int(boxes[i, 1]) // CELL)
            right, bottom = max(right, int(boxes[i, 2]) // CELL), max(bottom, int(boxes[i, 3]) // CELL)
    for v in range(top, bottom):
        for u in range(left, right):
            if index[v, u] < 0 or not chosen[index[v, u]]:
                continue
            for dv, du in _NEIGHBOURS:
                a, b = v + dv, u + du
                inside = 0 <= a < rows and 0 <= b < columns
                if count == len(points) or (inside and index[a, b] >= 0 and chosen[index[a, b]]):
                    continue
                open_air = inside and cover[a, b] <= 0.5
                reach = cover[v, u] + cover[a, b] - 0.5 if open_air else 0.3
                points[count, 0], points[count, 1] = ((u + 0.5 + du * reach) * CELL, (v + 0.5 + dv * reach) * CELL)
                points[count, 2] = open_air
                count += 1
    return points[:count]
