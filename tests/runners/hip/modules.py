"""Runs under exec, beside a file k.co. It loads the runtime as Triton and CuPy do."""

import ctypes
from pathlib import Path

hip, pointer, byref = ctypes.CDLL("/nowhere/lib/libamdhip64.so"), ctypes.c_void_p, ctypes.byref
module, function, out, base, launch = (pointer() for _ in range(5))
result = (ctypes.c_int * 3)()
assert hip.hipModuleLoad(byref(module), b"none.co") == 301
assert not hip.hipGetProcAddress(b"hipModuleLaunchKernel", byref(launch), 600, 0, None)
assert hip.hipGetProcAddress(b"malloc", byref(base), 600, 0, None) == 1
launch = ctypes.CFUNCTYPE(ctypes.c_int, pointer, *[ctypes.c_uint] * 7, *[pointer] * 3)(launch.value)
for load, image in ((hip.hipModuleLoad, b"k.co"), (hip.hipModuleLoadData, Path("k.co").read_bytes())):
    assert not load(byref(module), image) and not hip.hipMalloc(byref(out), 12)
    assert hip.hipModuleGetFunction(byref(function), module, b"other") == 500
    assert not hip.hipModuleGetFunction(byref(function), module, b"add")
    buffer, size = (ctypes.c_uint64 * 2)(5, out.value), ctypes.c_size_t(16)
    assert not launch(
        function,
        1,
        1,
        1,
        3,
        1,
        1,
        0,
        None,
        None,
        (pointer * 5)(1, ctypes.addressof(buffer), 2, ctypes.addressof(size), 3),
    )
    assert not hip.hipMemcpyDtoH(result, out, 12) and list(result) == [41, 46, 51]
    assert not hip.hipModuleGetGlobal(byref(base), byref(size), module, b"base") and size.value == 4
    assert not hip.hipMemsetD32(base, 7, 1) and not hip.hipModuleGetGlobal(byref(base), None, module, b"calls")
    ctypes.c_int.from_address(base.value).value += 1
    pointers = (pointer * 2)(ctypes.addressof(buffer), ctypes.addressof(out))
    assert not hip.hipExtModuleLaunchKernel(function, 3, 1, 1, 64, 1, 1, *[pointer()] * 2, pointers, *[pointer()] * 4)
    assert not hip.hipMemcpyDtoH(result, out, 12) and list(result) == [9, 14, 19]
    assert not hip.hipModuleUnload(module)
assert hip.hipMemcpyDtoH(pointer(16), out, 12) == hip.hipMemcpyHtoD(out, pointer(16), 12) == 1
assert hip.hipModuleLoadData(byref(module), b"no code at all") == 200
print("done")
