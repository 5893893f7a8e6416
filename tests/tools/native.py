"""Calls the functions that a folder's bridge.cc exports: `Native("learn").kmeans(points=x, k=5).labels`."""

import ctypes
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from tools.paths import BUILD


class Argument(ctypes.Structure):
    _fields_ = [
        ("name", ctypes.c_char_p),
        ("data", ctypes.c_void_p),
        ("rows", ctypes.c_size_t),
        ("cols", ctypes.c_size_t),
        ("type", ctypes.c_char),
    ]


Receiver = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_void_p, ctypes.c_int, ctypes.c_size_t, ctypes.c_size_t)


def as_array(value: Any) -> np.ndarray:
    if isinstance(value, str):
        return np.frombuffer(value.encode(), np.uint8)
    array = np.asarray(value)
    return np.ascontiguousarray(array, array.dtype if array.dtype.char in "fl" else np.float64)


class Native:
    """Arguments are numbers, text, or arrays of rank 1 or 2. Results are floats, or arrays of them."""

    def __init__(self, name: str) -> None:
        self._entry = ctypes.CDLL(str(BUILD / f"lib{name}_bridge.so")).SegueCall
        self._entry.argtypes = [ctypes.c_char_p, ctypes.POINTER(Argument), ctypes.c_size_t, Receiver]
        self._entry.restype = ctypes.c_char_p

    def __getattr__(self, function: str) -> Callable[..., SimpleNamespace]:
        return partial(self._call, function)

    def _call(self, function: str, /, **values: Any) -> SimpleNamespace:
        arrays = {name: as_array(value) for name, value in values.items()}
        arguments = [
            Argument(name.encode(), a.ctypes.data, len(a), a.shape[1] if a.ndim > 1 else 1, a.dtype.char.encode())
            for name, a in arrays.items()
        ]
        results: dict[str, Any] = {}

        def receive(name: bytes, data: int, rank: int, rows: int, cols: int) -> None:
            array = np.empty((rows, cols)[:rank])
            ctypes.memmove(array.ctypes.data, data, array.nbytes)
            results[name.decode()] = array if rank else float(array)

        error = self._entry(
            function.encode(), (Argument * len(arguments))(*arguments), len(arguments), Receiver(receive)
        )
        if error:
            raise RuntimeError(f"{function}: {error.decode()}")
        return SimpleNamespace(**results)
