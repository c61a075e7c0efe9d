"""How kernels are compiled, and an exponential and a logarithm, to nine digits, for their loops.

A call to the C library's own stops a loop from using SIMD, and makes it several times slower.
"""

import numpy as np
from numba import njit
from numba.extending import register_jitable

_LN2 = 0.6931471805599453
_ROOT_HALF_BITS = 0x3FE6A09E667F3BCD

# Sums may be reordered, which SIMD needs, but NaN and infinity keep their meaning.
_LIBERTIES = {"reassoc", "contract", "arcp", "nsz", "afn"}

kernel = njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
"""Kernels allocate nothing and call no other kernel: either would multiply the time to compile."""

vector_kernel = njit(
    cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True, fastmath=_LIBERTIES
)

_inlined = register_jitable(forceinline=True, fastmath=_LIBERTIES, error_model="numpy")


@_inlined
def log(x: float) -> float:
    """Return the logarithm of a positive, normal number."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    s = (mantissa - 1) / (mantissa + 1)
    q = s * s
    series = 2 + q * (2 / 3 + q * (2 / 5 + q * (2 / 7 + q * (2 / 9))))
    return s * series + np.int32(exponent) * _LN2


@_inlined
def exp(x: float) -> float:
    """Return the exponential, with the argument held between -700 and 700."""
    held = x if x > -700.0 else -700.0
    held = held if held < 700.0 else 700.0
    twos = np.floor(held * (1 / _LN2) + 0.5)
    r = held - twos * _LN2
    tail = 1 / 24 + r * (1 / 120 + r * (1 / 720 + r * (1 / 5040 + r * (1 / 40320))))
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * tail)))
    return series * np.int64((np.int64(np.int32(twos)) + 1023) << 52).view(np.float64)
