"""The front end for HIP, C++ and OpenCL C: clang's IR, with signatures and source lines as C's has them."""

import contextlib

from wavecc.common.conversions import Translation
from wavecc.common.diagnostics import CompileError
from wavecc.common.sources import Sources
from wavecc.frontend.clang import annotation, invocation, messages
from wavecc.frontend.clang.invocation import LANGUAGES, Request
from wavecc.frontend.clang.messages import located

__all__ = ["LANGUAGES", "Request", "compile_with_clang", "located"]


def compile_with_clang(sources: Sources, request: Request) -> Translation:
    """Compiles `sources.texts[request.file]`."""
    text, log = invocation.run_clang(sources.texts[request.file], request)
    headers = messages.user_headers(log)
    for header in headers:
        with contextlib.suppress(CompileError):  # clang has read it, so only the quotes are lost
            sources.read(header)
    diagnostics, conversions = messages.read(log, sources, request)
    if text is None:
        raise CompileError(diagnostics)
    return Translation(annotation.annotate(text, {request.file, *headers}, request.target), diagnostics, conversions)
