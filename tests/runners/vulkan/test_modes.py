"""The execution modes that a module gets for its device."""

import re

import numpy as np
import pytest

import wavecc
from support.reductions import PRELUDE, c_function, reduction_of
from support.spirv import disassemble, validate
from wavecc.checker import device as check
from wavecc.checker.cases import Subject
from wavecc.runners.vulkan import jobs, launch, process, requirements


@pytest.mark.parametrize("has_extension", [True, False])
def test_all_that_is_run_reconverges_where_the_device_can(device, monkeypatch, has_extension):
    features = device.features if has_extension else device.features - {jobs.RECONVERGENCE}
    for module in (launch, check):
        monkeypatch.setattr(module, "choose_device", lambda _: device._replace(features=features))
    pipelines, run = set(), process.run
    monkeypatch.setattr(process, "run", lambda job: pipelines.add(job.pipeline) or run(job))

    kernel = "__attribute__((amdgpu_kernel)) void k(int *p) { if (p[LANE]) p[LANE] = f(p[LANE], -1); }"
    program = wavecc.compile(PRELUDE + c_function("f", "add_i32", 1) + kernel, "vulkan")
    program.run("k", np.arange(4, dtype=np.int32), block=4)
    program.call("f", [1, 2], 3)
    assert program.check(cases=10)
    assert {pipeline.entry for pipeline in pipelines} == {"k", "f", "site"}
    for pipeline in pipelines:
        text = disassemble(validate(pipeline.binary))
        function = re.search(rf'OpEntryPoint GLCompute (%\w+) "{pipeline.entry}"', text)[1]
        assert (f"OpExecutionMode {function} MaximallyReconvergesKHR" in text) == (jobs.RECONVERGENCE in features)


@pytest.mark.parametrize(
    ("independence", "able", "used", "declared"),
    [
        ("ALL", {16, 32, 64}, 32, {32}),
        ("ALL", {16}, 16, {16}),
        ("ALL", {16}, 32, set()),
        ("32_BIT_ONLY", {16, 32, 64}, 32, {32}),
        ("32_BIT_ONLY", {16, 32, 64}, 64, {16, 64}),
        ("32_BIT_ONLY", {16, 64}, 16, {16, 64}),
        ("32_BIT_ONLY", {32, 64}, 32, {32}),
        ("32_BIT_ONLY", {32, 64}, 64, set()),
        ("NONE", {16, 32, 64}, 32, {16, 32, 64}),
        ("NONE", {32, 64}, 32, set()),
    ],
)
def test_tied_widths_keep_subnormals_together_or_not_at_all(independence, able, used, declared):
    features = frozenset(f"shaderDenormPreserveFloat{bits}" for bits in able)
    device = jobs.Device(0, "Acme", "discrete GPU", "", (1, 3), 32, (), features, {}, independence)
    type = {16: "_Float16", 32: "float", 64: "double"}[used]
    code = wavecc.compile(f"{type} f({type} x) {{ return x * x; }}", "vulkan")._compilation.spirv
    text = disassemble(validate(requirements.specialize(code, device)[0].binary()))
    assert set(map(int, re.findall(r"DenormPreserve (\d+)", text))) == declared
    subject = check.on_device(Subject(reduction_of(f"fadd_f{used}"), 0, 32), device)
    assert ("no subnormals" in subject.assumptions) == (not declared)
