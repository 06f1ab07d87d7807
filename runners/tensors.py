"""Takes the tensors of other libraries as NumPy arrays over the same memory, through DLPack."""

import ctypes
from types import SimpleNamespace
from typing import Any

import numpy as np

from wavecc.runners import dtypes

_ON_THE_CPU = (1, 3, 11)  # DLDeviceType: plain memory, and what CUDA and ROCm have pinned
_UNSIGNED, _BFLOAT = 1, 4  # DLDataTypeCode
_CODE_OFFSETS = {b"dltensor": 20, b"dltensor_versioned": 52}  # by the capsule's name
_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def as_array(value: Any) -> Any:
    """Anything else stays as it is. A ValueError holds the rest of a sentence about the value."""
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack__"):
        return value
    try:
        if not hasattr(value, "__dlpack_device__") or value.__dlpack_device__()[0] in _ON_THE_CPU:
            return _imported(value)
    except Exception as error:  # each library has its own
        raise ValueError(f"cannot be taken as an array: {error}") from None
    raise ValueError("is not in the CPU's memory: copy it there, as with tensor.cpu()")


def _imported(tensor: Any) -> Any:
    """NumPy alone would refuse bfloat16, and would not write to a tensor of DLPack before version 1."""
    try:
        capsule = tensor.__dlpack__(max_version=(1, 0)) if np.lib.NumpyVersion(np.__version__) >= "2.1.0" else None
    except TypeError:
        capsule = None
    capsule = capsule or tensor.__dlpack__()
    name = _capsule_name(capsule)
    code = ctypes.c_uint8.from_address(_capsule_pointer(capsule, name) + _CODE_OFFSETS[name])
    if is_bfloat := code.value == _BFLOAT:
        code.value = _UNSIGNED
    source: Any = SimpleNamespace(__dlpack__=lambda **_: capsule, __dlpack_device__=lambda: (1, 0))
    array = np.from_dlpack(source)
    if name == b"dltensor":
        interface = array.__array_interface__ | {"data": (array.ctypes.data, False)}
        array = np.asarray(SimpleNamespace(__array_interface__=interface, owner=array))
    return array.view(dtypes.named(dtypes.BFLOAT)) if is_bfloat else array
