"""Runs a recorded list of vector instructions on each row, in compiled code. It knows no formula."""

import numpy as np

from surprise_wrappers.support.compiled import compiled_in_place, inner

ADD, SUBTRACT, MULTIPLY, DIVIDE, EQUAL, CLIP, EXP, LOG, SQRT, TANH, TAKE, SUM, PRODUCT = range(13)


# The C library's exp and log take one value at a time, and would cost more than the rest together.
@inner
def exp(x: float) -> float:
    """exp(x / 256) by its series, then squared eight times. Exact to float32 for |x| <= 40."""
    x, y = x / 256, 0.0
    for coefficient in (1 / 720, 1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        y = y * x + coefficient
    for _ in range(8):
        y *= y
    return y


@inner
def log(x: float) -> np.floating:
    """The float's exponent, and the series of atanh for its mantissa. For normal, positive float32 values."""
    bits = np.float32(x).view(np.int32)
    mantissa = np.int32(bits & 0x7FFFFF | 0x3F800000).view(np.float32)
    t, y = (mantissa - np.float32(1)) / (mantissa + np.float32(1)), np.float32(0)
    for coefficient in (2 / 13, 2 / 11, 2 / 9, 2 / 7, 2 / 5, 2 / 3, 2.0):
        y = y * t * t + np.float32(coefficient)
    return y * t + np.float32((bits >> 23) - 127) * np.float32(np.log(2))


@inner
def _execute(code: np.ndarray, slots: np.ndarray, weights: np.ndarray) -> None:
    """An instruction is (operation, result, size, a, b, count).

    Its fields are unsigned, which spares each index a test for being negative. ``result``, ``a`` and ``b`` are
    places in ``slots``, but a product finds its (count, size) matrix at ``b`` in ``weights``.
    """
    four = np.uint64(4)
    for line in range(len(code)):
        operation, y, size = code[line, 0], code[line, 1], code[line, 2]
        a, b, count = code[line, 3], code[line, 4], code[line, 5]
        if operation == PRODUCT and size == 1:
            total = slots.dtype.type(0)
            for k in range(count):
                total += slots[a + k] * weights[b + k]
            slots[y] = total
        elif operation == PRODUCT:
            for i in range(size):
                slots[y + i] = 0
            for k in range(count // four):  # four rows of the matrix for each pass over the result
                first = a + four * k
                x0, x1 = slots[first], slots[first + np.uint64(1)]
                x2, x3 = slots[first + np.uint64(2)], slots[first + np.uint64(3)]
                w0 = b + four * k * size
                w1, w2, w3 = w0 + size, w0 + size + size, w0 + size + size + size
                for i in range(size):
                    slots[y + i] += (x0 * weights[w0 + i] + x1 * weights[w1 + i]) + (
                        x2 * weights[w2 + i] + x3 * weights[w3 + i]
                    )
            for k in range(count - count % four, count):
                x0 = slots[a + k]
                for i in range(size):
                    slots[y + i] += x0 * weights[b + k * size + i]
        elif operation == ADD:
            for i in range(size):
                slots[y + i] = slots[a + i] + slots[b + i]
        elif operation == SUBTRACT:
            for i in range(size):
                slots[y + i] = slots[a + i] - slots[b + i]
        elif operation == MULTIPLY:
            for i in range(size):
                slots[y + i] = slots[a + i] * slots[b + i]
        elif operation == DIVIDE:
            for i in range(size):
                slots[y + i] = slots[a + i] / slots[b + i]
        elif operation == EQUAL:
            for i in range(size):
                slots[y + i] = slots[a + i] == slots[b + i]
        elif operation == CLIP:
            low, high = slots[b], slots[b + np.uint64(1)]
            for i in range(size):
                slots[y + i] = min(max(slots[a + i], low), high)
        elif operation == EXP:
            for i in range(size):
                slots[y + i] = exp(slots[a + i])
        elif operation == LOG:
            for i in range(size):
                slots[y + i] = log(slots[a + i])
        elif operation == SQRT:
            for i in range(size):
                slots[y + i] = np.sqrt(slots[a + i])
        elif operation == TANH:
            for i in range(size):
                slots[y + i] = 1 - 2 / (exp(min(max(2 * slots[a + i], -40), 40)) + 1)
        elif operation == TAKE:
            for i in range(size):
                slots[y + i] = slots[a + np.uint64(slots[b + i])]
        else:  # the sum of each run of `count` values
            for i in range(size):
                slots[y + i] = 0
                for k in range(count):
                    slots[y + i] += slots[a + i * count + k]


@compiled_in_place
def run(
    code: np.ndarray, slots: np.ndarray, weights: np.ndarray, result: int, rows: np.ndarray, out: np.ndarray
) -> None:
    """A row goes in at the start of ``slots``, and its share of ``out`` comes from ``result`` on."""
    values, size = out.flat, out.size // max(len(rows), 1)
    for row in range(len(rows)):
        source, answer = rows[row], slots[result:]
        for i in range(len(source)):
            slots[i] = source[i]
        _execute(code, slots, weights)
        for i in range(size):
            values[row * size + i] = answer[i]
