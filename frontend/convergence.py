"""Keeps LLVM from changing which lanes meet at a wave operation. docs/builtins.md has the rule.

LLVM's code generator runs the lanes of one pass together, but by the loops that are left after the optimiser, which
knows only of one lane. So each loop with a wave operation is held in shape, by two means that leave no code.

A pin is a convergent call, which LLVM neither removes nor copies into the paths before it. One in the latch keeps a
single back edge, where two would be taken for two loops. One before an inner loop keeps the two headers apart.

A block stays in its loop only while it leads to the latch. So between a wave operation and the next block that every
pass runs, the conditions of the exits are hidden, and that block is pinned. An arm that leaves the loop is first made
to lead there: it notes where it is bound, and a new latch sends it on.
"""

from collections.abc import Callable, Iterable

from llvmlite import ir

from wavecc.common import graphs
from wavecc.common.graphs import Loop
from wavecc.common.operations import BARRIERS, WAVE_OPERATIONS
from wavecc.frontend import emit, loops
from wavecc.frontend.arms import Arms


def keep_loops(module: emit.Module) -> None:
    meets = loops.reaching(lambda function: function.name.startswith(WAVE_OPERATIONS + BARRIERS))
    has_loop = loops.reaching(lambda function: bool(graphs.loops_of(loops.graph_of(function))))
    may_not_return = loops.reaching(lambda function: has_loop(function) or loops.has_dead_end(function))
    arms = Arms()
    for function in [f for f in module.functions if loops.may_loop(f) and any(map(arms.cooperates, f.blocks))]:
        _Keeper(function, meets, has_loop, may_not_return, arms).keep()


def _up_to_spine(loop: Loop, starts: Iterable[ir.Block]) -> set[ir.Block]:
    """These blocks and those that follow them, up to the next that every pass runs."""
    before_spine = {block: [] if block in loop.spine else targets for block, targets in loop.body.items()}
    return set(graphs.reverse_postorder(before_spine, starts))


class _Keeper:
    def __init__(
        self,
        function: ir.Function,
        meets: Callable[[ir.Function], bool],
        has_loop: Callable[[ir.Function], bool],
        may_not_return: Callable[[ir.Function], bool],
        arms: Arms,
    ) -> None:
        self._function, self._builder, self._has_loop, self._arms = function, function.builder, has_loop, arms
        calls = [call for call in loops.calls_in(function.blocks) if meets(call.callee)]
        self._meeting = {call.parent for call in calls}  # the blocks that must stay in their passes
        self._calling = {call.parent for call in calls if call.callee.blocks}  # inlined, these may branch
        self._may_not_return = may_not_return
        self._pinned: set[ir.Block] = set()
        self._hidden: set[ir.Block] = set()

    def keep(self) -> None:
        while self._close_arms(graphs.loops_of(graph := loops.graph_of(self._function)), graph):
            pass
        is_changed = True
        while is_changed:  # a way into an inner loop shows only once the outer one has a single entry
            graph = loops.graph_of(self._function)
            self._sources, outermost = graphs.predecessors(graph, graph), graphs.loops_of(graph)
            is_changed = sum(map(self._straighten, outermost)) > 0
        for loop in filter(self._meets, outermost):
            self._hold(loop)
            for call in list(loops.calls_in(loop.blocks)):
                if self._has_loop(call.callee):
                    self._pin(call)
        for block in graph:
            if block in self._hidden:
                self._hide(block.terminator)
            if block in self._pinned:
                self._pin(block.terminator)

    def _meets(self, loop: Loop) -> bool:
        return not self._meeting.isdisjoint(loop.blocks)

    def _entries(self, loop: Loop) -> list[tuple[ir.Block, ir.Block]]:
        return [(source, block) for block in loop.blocks for source in self._sources[block] if source not in loop.body]

    def _after_meeting(self, loop: Loop) -> set[ir.Block]:
        return _up_to_spine(loop, self._meeting.intersection(loop.blocks) - (loop.spine - self._calling))

    def _hold(self, loop: Loop) -> None:
        self._pinned.update(loop.latches)
        after = self._after_meeting(loop)
        self._pinned |= after & loop.spine
        self._hidden |= (leaving := after.intersection(loop.exits) - loop.spine)
        after_leaving = _up_to_spine(loop, leaving)
        for inner in loop.inner:
            self._pinned.update(source for source, _ in self._entries(inner))
            # If the inner loop were found to be endless, the exit would be the only way on.
            self._hidden |= after_leaving.intersection(inner.blocks)
            if self._meets(inner):
                self._hold(inner)

    def _last_ways_out(self, loop: Loop) -> set[ir.Block]:
        """Where those exits lead that come after a wave operation, and before a call that may never return."""
        calls = loops.calls_in(block for block in loop.blocks if block not in loop.spine)
        stops = {call.parent for call in calls if self._may_not_return(call.callee)}
        leaving = self._after_meeting(loop).intersection(loop.exits) - loop.spine if stops else ()
        return {target for block in leaving if stops & _up_to_spine(loop, [block]) for target in loop.exits[block]}

    def _close_arms(self, siblings: list[Loop], graph: loops.Graph) -> bool:
        """Brings the arms that leave these loops into them, the inner loops' first. Returns whether any changed."""
        changed: set[ir.Block] = set()
        has_inner_changed = False
        for loop in siblings:
            if self._close_arms(loop.inner, graph):
                has_inner_changed = True
                continue
            arms = self._arms.find(loop, graph, self._last_ways_out(loop))
            if arms and changed.isdisjoint([*arms, *loop.blocks]):
                changed.update(arms, loop.blocks)  # a loop may stand in another's arm, and must then wait its turn
                self._add_latch(loop, arms, graph)
        return has_inner_changed or bool(changed)

    def _add_latch(self, loop: Loop, arms: list[ir.Block], graph: loops.Graph) -> None:
        """A new latch, which the arms' lanes reach too. From there they leave, each to where its arm led."""
        builder, result = self._builder.locate(loop.latches[-1].terminator.at), self._function.ftype.return_type
        hints, first_new = loop.latches[-1].terminator.metadata, len(self._function.blocks)
        ways = [(self._route(loop.latches, loop.header, "loop.way"), loop.header, None)]
        returning = builder.new_block("loop.return")
        for block in arms:
            for target in dict.fromkeys(graph[block]):
                if target not in arms:
                    ways.append((self._route([block], target, "loop.way"), target, None))
            if isinstance(last := block.terminator, ir.Ret):
                builder.locate(last.at).position_before(last)
                builder.remove(last)
                builder.branch(returning)
                ways.append((self._route([block], returning, "loop.way"), returning, last.return_value))
        labels = list(dict.fromkeys(target for _, target, _ in ways))

        builder.locate(loop.latches[-1].terminator.at).enter(latch := builder.new_block("loop.latch"))
        number = builder.phi(emit.I32)
        returned = builder.phi(result) if returning in labels and result != emit.VOID else None
        for way, target, value in ways:
            way.terminator.operands = [latch]
            number.add_incoming(emit.I32(labels.index(target)), way)
            if returned:
                returned.add_incoming(value or emit.poison(result), way)
        leaving = builder.new_block("loop.leave")
        back = builder.cbranch(builder.icmp_unsigned("==", number, emit.I32(0)), loop.header, leaving)
        if "llvm.loop" in hints:
            back.set_metadata("llvm.loop", hints.pop("llvm.loop"))
        builder.enter(leaving)
        switch = builder.switch(number, labels[1])
        for index, label in enumerate(labels[2:], 2):
            switch.add_case(index, label)
        if returning in labels:
            builder.enter(returning)
            builder.ret(returned) if returned else builder.ret_void()

        blocks, end = self._function.blocks, self._function.blocks.index(loop.blocks[-1]) + 1
        blocks[end:] = blocks[first_new:] + blocks[end:first_new]  # the new ones end the loop's statement
        self._meeting.update(arms)
        self._calling.update(call.parent for call in loops.calls_in(arms) if call.callee.blocks)

    def _straighten(self, loop: Loop) -> bool:
        """Gives a loop that `goto` or `case` has a part in one entry and one latch. Returns whether any changed."""
        if not self._meets(loop):
            return False
        entries = self._entries(loop)
        if len(loop.latches) > 1:
            self._route(loop.latches, loop.header, "loop.latch")
        elif any(block is not loop.header for _, block in entries):
            self._add_entrance(loop, entries)
        else:
            return sum(map(self._straighten, loop.inner)) > 0
        return True

    def _add_entrance(self, loop: Loop, entries: list[tuple[ir.Block, ir.Block]]) -> None:
        """A new header, from which a lane that jumped into the loop goes on at its label in the first pass."""
        builder, labels = self._builder, list(dict.fromkeys([loop.header, *(block for _, block in entries)]))
        edges = [*entries, (loop.latches[0], loop.header)]
        ways = [(self._route([source], block, "loop.way"), labels.index(block)) for source, block in edges]
        entrance = builder.new_block("loop.entrance")
        self._function.blocks.insert(self._function.blocks.index(loop.header), entrance)
        builder.position_at_end(entrance)
        number = builder.phi(emit.I32)
        switch = builder.switch(number, loop.header)
        for index, label in enumerate(labels[1:], 1):
            switch.add_case(index, label)
        for way, index in ways:
            way.terminator.operands = [entrance]
            number.add_incoming(emit.I32(index), way)
        self._pinned.add(entrance)

    def _route(self, sources: list[ir.Block], target: ir.Block, name: str) -> ir.Block:
        """Sends the jumps from these blocks to a label through one new block."""
        builder = self._builder.locate(sources[-1].terminator.at)
        builder.enter(through := builder.new_block(name))
        builder.branch(target)
        for last in (source.terminator for source in sources):
            last.operands = [through if operand is target else operand for operand in last.operands]
            if isinstance(last, ir.SwitchInstr):
                last.default = through if last.default is target else last.default
                last.cases = [(value, through if block is target else block) for value, block in last.cases]
        return through

    def _pin(self, before: emit.Value) -> None:
        self._builder.locate(before.at).position_before(before)
        self._builder.call(self._builder.module.intrinsic("llvm.sideeffect", emit.VOID, []), [], attrs=["convergent"])

    def _hide(self, last: emit.Value) -> None:
        if len(loops.successors(last.parent)) > 1:
            self._builder.locate(last.at).position_before(last)
            condition, nothing = last.operands[0], ir.Constant(emit.pointer_type(0), None)
            name, arguments = f"llvm.annotation.{condition.type}.p0", [condition, nothing, nothing, emit.I32(0)]
            last.operands = [self._builder.call_intrinsic(name, condition.type, arguments), *last.operands[1:]]
