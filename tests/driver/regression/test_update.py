from pathlib import Path

import pytest

SUM = "int f(int v, long m) { return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(v, m, 1); }\n"
HEAD = "// WAVECC-TEST: 1\n" + SUM
BOTH_WAVES = HEAD + "// TARGETS: gfx1100 wave32 wave64 gfx942\n"
KERNEL = HEAD + "__attribute__((amdgpu_kernel)) void k(float *out, const float *in) { *out = *in / 4; }\n"
NARROW = "int g(int v, int m) { return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(v, m, 1); }"
REPEATED = (
    "a 32-bit mask is repeated in both halves of a wave64; pass a 64-bit mask, such as an 'unsigned long', to name all "
    "64 lanes"
)


@pytest.mark.parametrize(
    ("head", "before", "after"),
    [
        (HEAD + "  // CALL: f([1, 2, 3], 6, exec=6)\n", "", "  // EXPECT: [_, 5, 5]\n"),
        (HEAD + "// CALL: f([1, 2], 3)\n", "// EXPECT: [1,\n//   1]\n// Prose.\n", "// EXPECT: [3, 3]\n// Prose.\n"),
        (HEAD + "// CALL: f([1, 2], 3)\n", "// FAULT: broken\n", "// EXPECT: [3, 3]\n"),
        (
            HEAD + "// CALL: f([1], 2)\n",
            "// FAULT: bounds\n",
            "// FAULT: broken mask contract in add_i32: the mask names no active lane in lane 0 of wave 0\n",
        ),
        (
            BOTH_WAVES + "// CALL: f(1, -1)\n",
            "// EXPECT: 32\n",
            "// EXPECT(wave32): 32\n// EXPECT(wave64): [64] * 64\n",
        ),
        (KERNEL + "// LAUNCH: k([0, 7], [1], block=1)\n", "", "// EXPECT: out = [0.25, 7.0]\n"),
        (
            KERNEL + "// LAUNCH: k([0], [1], block=1)\n",
            "// EXPECT: arg1 = approx([9], rel=0.01)\n",
            "// EXPECT: arg1 = approx([0.25], rel=0.01, abs=0)\n",
        ),
        (
            BOTH_WAVES + "// CALL: f(1, 1)\n// EXPECT(wave32): 32\n// EXPECT(wave64): 64\n",
            NARROW + " // WARNING: stale\n",
            f"// WARNING(wave64): {REPEATED}\n{NARROW}\n",
        ),
        (
            HEAD,
            "int g(void) {\n\treturn x;\n}\n",
            "int g(void) {\n\t// ERROR: use of undeclared identifier 'x'\n\treturn x;\n}\n",
        ),
        (
            "// WAVECC-TEST: 1\nvoid g(void) {}\n// EMIT: ll\n// CHECK: define\n// EMIT: ll\n",
            "// Prose.\n// CHECK: ret i32\n",
            "// CHECK-LABEL: @g(\n// CHECK: entry:\n// CHECK-NEXT: ret void\n// Prose.\n",
        ),
    ],
)
def test_only_the_unmet_expectations_change(check, head, before, after):
    assert check(head + before)[0] == 1
    assert check(head + before, "--update")[0] == 0
    assert Path("t.c").read_text() == head + after
    assert "UPDATED" not in check(head + after, "--update")[1]


@pytest.mark.parametrize("kind", ["ll", "pseudo-mir", "mir", "stock-ll"])
def test_written_checks_pass_and_can_fail(check, kind):
    assert check(BOTH_WAVES + f"// EMIT: {kind}\n", "--update")[0] == 0
    assert check(Path("t.c").read_text().replace("mask_add_i32", "mask_xor_i32"))[0] == 1


def test_long_lists_are_wrapped(check):
    call = "// CALL: f([i * 1_000_003 * (i // 9 % 2) for i in range(wave)], [1 << i for i in range(wave)])\n"
    assert check(BOTH_WAVES + call, "--update")[0] == 0
    assert max(map(len, Path("t.c").read_text().splitlines())) <= 120


@pytest.mark.parametrize(
    "text",
    [
        HEAD + "// CALL: f([1], 1)\n// EXPECT: 2\nint broken(;\n",
        HEAD + "// CALL: f([1], 2)\n// EXPECT: 1\n",
        HEAD + "// CALL: f([1] * 99, 1)\n",
        HEAD + "// CALL: f([1], 1)\n// EXPCET: 2\n",
    ],
)
def test_a_broken_file_is_not_made_to_pass(check, text):
    assert check(text, "--update")[0] == 1
    assert Path("t.c").read_text() == text
