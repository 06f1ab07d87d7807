"""Structured code takes each lane along the path that the graph gives it, and keeps lanes together."""

import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wavecc.backend.spirv import structure
from wavecc.backend.spirv.model import Refusal
from wavecc.backend.spirv.structure import END, Branch, Guard, Loop, Run

LANES, FUEL = 6, 40


def walk(graph, rng):
    """A lane's blocks. When its fuel is used up, it takes each block's last way out, which leads onward."""
    path = [0]
    while path[-1] != END:
        path.append(rng.choice(graph[path[-1]]) if len(path) < FUEL else graph[path[-1]][-1])
    return path


def execute(graph, paths):
    """Runs the steps for all lanes at once. Returns each run of a block, with its lanes."""
    found = structure.structure(
        graph, {block for block, targets in graph.items() if len(set(targets)) == 2 == len(targets)}
    )
    position, noted, runs = [0] * len(paths), [None] * len(paths), []

    def run(steps, lanes):
        for step in steps if lanes else ():
            match step:
                case Run(block):
                    runs.append((block, lanes))
                    for lane in lanes:
                        assert paths[lane][position[lane]] == block
                        position[lane] += 1
                        noted[lane] = paths[lane][position[lane]] if block in found.noted else noted[lane]
                case Branch(block, then, otherwise):
                    taken = [lane for lane in lanes if paths[lane][position[lane]] == graph[block][0]]
                    run(then, taken)
                    run(otherwise, [lane for lane in lanes if lane not in taken])
                case Guard(targets, body):
                    run(body, [lane for lane in lanes if noted[lane] in targets])
                case Loop(headers, body):
                    looping = lanes
                    while looping:
                        run(body, looping)
                        looping = [lane for lane in looping if noted[lane] in headers]

    run(found.steps, list(range(len(paths))))
    assert [path[at] for path, at in zip(paths, position, strict=True)] == [END] * len(paths)
    return runs


@st.composite
def graphs(draw, cycles):
    count = draw(st.integers(1, 14))
    graph = {}
    for block in range(count):
        onward = st.sampled_from([*range(block + 1, count), END])
        anywhere = st.integers(1, count - 1) if cycles and count > 1 else onward
        graph[block] = [*draw(st.lists(anywhere, max_size=2)), draw(onward)]
    return graph


@pytest.mark.parametrize("depth", [1, structure.MAX_IF_DEPTH])
@settings(max_examples=150)
@given(graph=graphs(cycles=True), seed=st.integers(0, 999))
def test_each_lane_follows_its_own_path(depth, graph, seed):
    rng = random.Random(seed)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(structure, "MAX_IF_DEPTH", depth)
        execute(graph, [walk(graph, rng) for _ in range(LANES)])


@given(graphs(cycles=False), st.integers(0, 999))
def test_without_loops_all_lanes_of_a_block_run_it_together(graph, seed):
    rng = random.Random(seed)
    runs = execute(graph, [walk(graph, rng) for _ in range(LANES)])
    assert set(Counter(block for block, _ in runs).values()) == {1}


def test_lanes_that_leave_a_loop_in_different_passes_meet_after_it():
    graph = {0: [1], 1: [3, 2], 2: [1, 4], 3: [4], 4: [END]}
    runs = execute(graph, [[0, 1, 3, 4, END], [0, 1, 2, 1, 3, 4, END], [0, 1, 2, 1, 2, 4, END]])
    assert runs[-2:] == [(3, [0, 1]), (4, [0, 1, 2])]


def test_an_if_with_an_else_needs_no_variable():
    found = structure.structure({0: [1, 2], 1: [3], 2: [3], 3: [END]}, {0})
    assert (found.steps, found.noted) == ([Run(0), Branch(0, [Run(1)], [Run(2)]), Run(3)], set())


def test_thousands_of_early_returns_do_not_nest():
    graph = {block: [block + 1, 5000] for block in range(4999)} | {4999: [5000], 5000: [END]}
    execute(graph, [[*range(5001), END], [0, 1, 5000, END]])


def test_loops_nested_too_deeply_are_refused():
    depth = structure.MAX_LOOP_DEPTH + 1
    graph = {block: [block + 1] for block in range(depth + 1)}
    graph |= {depth + level: [depth + 1 - level, depth + level + 1] for level in range(1, depth + 1)}
    with pytest.raises(Refusal, match="nested deeper than the limit of 100"):
        structure.structure(graph | {2 * depth + 1: [END]}, set())
