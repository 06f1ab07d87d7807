"""The script of the process that holds `llvmlite.binding`."""

from functools import cache
from typing import Any

import llvmlite.binding as llvm

llvm.initialize_all_targets()
llvm.initialize_all_asmprinters()


@cache
def machine(triple: str, cpu: str, features: str, level: int) -> Any:
    target = llvm.Target.from_triple(triple)
    return target.create_target_machine(cpu, features, level, reloc="pic", codemodel="default")


def parse(source: str | bytes) -> Any:
    context = llvm.create_context()  # a shared one would keep every job's types and constants
    module = llvm.parse_bitcode(source, context) if isinstance(source, bytes) else llvm.parse_assembly(source, context)
    module.verify()
    return module


def run_passes(module: Any, options: tuple[str, str, str, int], passes: list[str]) -> None:
    """`default` is LLVM's pipeline for the level; other names are those of llvmlite's `add_*_pass` methods."""
    for name in passes:
        builder = llvm.create_pass_builder(machine(*options), llvm.create_pipeline_tuning_options(options[3]))
        if name == "default":
            manager = builder.getModulePassManager()
        else:
            manager = llvm.create_new_module_pass_manager()
            getattr(manager, f"add_{name}_pass")()
        manager.run(module, builder)


def normalize(source: str | bytes) -> str:
    return str(parse(source))


def transform(text: str, library: str, options: tuple[str, str, str, int], passes: list[str]) -> str:
    module = parse(text)
    if library:
        helpers = llvm.parse_assembly(library, module._context)
        names = [function.name for function in helpers.functions if not function.is_declaration]
        module.link_in(helpers)
        for name in names:
            module.get_function(name).linkage = "internal"
        module.verify()
    run_passes(module, options, passes)
    return str(module)


def link(text: str, libraries: list[bytes]) -> str:
    """Takes in what the module uses of libraries whose definitions are `linkonce_odr`, as internal ones."""
    module = parse(text)
    own = {value.name for value in (*module.functions, *module.global_variables) if not value.is_declaration}
    for library in libraries:
        module.link_in(llvm.parse_bitcode(library, module._context))
    for value in (*module.functions, *module.global_variables):
        if value.name not in own and not value.is_declaration and not value.name.startswith("llvm."):
            value.visibility, value.linkage = "default", "internal"
    return str(module)


def generate(text: str, options: tuple[str, str, str, int], start_after: str, stop_after: str) -> str:
    """Runs a stretch of the code generator, and returns MIR. The options are global, so each job sets both."""
    llvm.set_option("", f"-start-after={start_after}")
    llvm.set_option("", f"-stop-after={stop_after}")
    return str(machine(*options).emit_assembly(parse(text)))


def compile_for_host(text: str) -> str:
    """An object file for this processor, in hexadecimal."""
    options = llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten(), 1
    module = parse(f'target triple = "{options[0]}"\ntarget datalayout = "{machine(*options).target_data}"\n{text}')
    run_passes(module, options, ["sroa", "instruction_combine", "simplify_cfg"])
    llvm.set_option("", "-start-after=")
    llvm.set_option("", "-stop-after=")
    return str(machine(*options).emit_object(module).hex())


_JOBS: dict[str, Any] = {job.__name__: job for job in (normalize, transform, link, generate, compile_for_host)}


def answer(request: tuple[str, tuple[Any, ...]]) -> tuple[bool, str]:
    """Whether the job succeeded, and its result or LLVM's complaint."""
    job, arguments = request
    try:
        return True, _JOBS[job](*arguments)
    except (RuntimeError, UnicodeError) as error:
        return False, str(error)
