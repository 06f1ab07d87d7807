"""python hiprtc.py ROCM HEADER TARGET < SOURCE > CODE_OBJECT. hipRTC has its own LLVM, so it gets its own process."""

import ctypes
import sys
from pathlib import Path


def strings(*words):
    return (ctypes.c_char_p * len(words))(*(word.encode() for word in words))


def main(rocm, header, target):
    hiprtc, program = ctypes.CDLL(f"{rocm}/lib/libhiprtc.so"), ctypes.c_void_p()

    def result(name):
        getattr(hiprtc, f"hiprtcGet{name}Size")(program, ctypes.byref(size := ctypes.c_size_t()))
        getattr(hiprtc, f"hiprtcGet{name}")(program, buffer := ctypes.create_string_buffer(size.value))
        return buffer.raw

    headers = strings(Path(header).read_text()), strings(Path(header).name)
    hiprtc.hiprtcCreateProgram(ctypes.byref(program), sys.stdin.buffer.read(), b"source", 1, *headers)
    options = strings(f"--offload-arch={target}", "-std=c++17", "-Wall", "-Wextra", "-Werror")
    if hiprtc.hiprtcCompileProgram(program, len(options), options):
        sys.exit(result("ProgramLog").decode())
    sys.stdout.buffer.write(result("Code"))


if __name__ == "__main__":
    main(*sys.argv[1:])
