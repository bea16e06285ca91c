"""Sums, and symmetric matrices that are kept as diagonal blocks.

Such a matrix is a flat array of its lower triangle. Row i spans the columns from
shape[FIRST, i] to i, and its entry j is at shape[ROW, i] + j.
"""

import math

import numpy as np

from copulavb.numerics.compiling import Pointer, at, subroutine, summing
from copulavb.numerics.layout import BLOCK

FIRST, ROW = 0, 1


def block_shape(sizes: list[int]) -> np.ndarray:
    """The shape of a matrix with blocks of these sizes. The flat array has sum(size^2) entries."""
    widths = np.repeat(sizes, sizes)
    first = np.repeat(np.cumsum(sizes) - sizes, sizes)
    return np.stack([first, np.cumsum(widths) - widths - first])


@summing
def dot(first: Pointer, second: Pointer, count: int) -> float:
    total = 0.0
    for i in range(count):
        total += first[i] * second[i]
    return total


@summing
def add_outer_products(scores: Pointer, live: Pointer, shape: np.ndarray, out: Pointer) -> None:
    """Of a block of rows, in tiles of two by four so that each load serves several products.

    Scores that are not `live` are zero.
    """
    size = shape.shape[1]
    for row in range(0, size, 2):
        for column in range(shape[FIRST, row], row + 2 if live[row] + live[row + 1] else 0, 4):
            if not live[column] + live[column + 1] + live[column + 2] + live[column + 3]:
                continue
            left, right = at(scores, row * BLOCK), at(scores, column * BLOCK)
            s0 = s1 = s2 = s3 = t0 = t1 = t2 = t3 = 0.0
            for i in range(BLOCK):
                s, t = left[i], left[BLOCK + i]
                s0 += s * right[i]
                t0 += t * right[i]
                s1 += s * right[BLOCK + i]
                t1 += t * right[BLOCK + i]
                s2 += s * right[2 * BLOCK + i]
                t2 += t * right[2 * BLOCK + i]
                s3 += s * right[3 * BLOCK + i]
                t3 += t * right[3 * BLOCK + i]
            tile = (s0, s1, s2, s3, t0, t1, t2, t3)
            for place in range(8):
                i, j = row + place // 4, column + place % 4
                if j <= i < size and j >= shape[FIRST, i]:
                    out[shape[ROW, i] + j] += tile[place]


@subroutine
def factorise(matrix: Pointer, shape: np.ndarray, size: int) -> float:
    """Replace the first `size` rows with their Cholesky factor, and return the log-determinant."""
    log_determinant = 0.0
    for i in range(size):
        first, row = shape[FIRST, i], at(matrix, shape[ROW, i])
        for j in range(first, i + 1):
            other = at(matrix, shape[ROW, j])
            rest = row[j] - dot(at(row, first), at(other, first), j - first)
            row[j] = rest / other[j] if j < i else math.sqrt(max(rest, 1e-12 * row[i] + 1e-100))
        log_determinant += 2.0 * math.log(row[i])
    return log_determinant


@subroutine
def solve(factor: Pointer, shape: np.ndarray, size: int, vector: Pointer) -> None:
    """Divide the vector by the factorised matrix, in place."""
    for i in range(size):
        first, row = shape[FIRST, i], at(factor, shape[ROW, i])
        vector[i] = (vector[i] - dot(at(row, first), at(vector, first), i - first)) / row[i]
    for i in range(size - 1, -1, -1):
        row = at(factor, shape[ROW, i])
        vector[i] = value = vector[i] / row[i]
        for j in range(shape[FIRST, i], i):
            vector[j] -= row[j] * value
