"""The strategies, over SPIR-V's subgroup operations. They are built as IR that calls the `wavecc.spirv.*` functions."""

from dataclasses import replace
from functools import partial, reduce
from typing import Any

from llvmlite import ir as llvm

from wavecc.backend.expansion.calls import Call
from wavecc.backend.expansion.plan import Expansion
from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.spirv.environment import Environment
from wavecc.backend.spirv.grammar import SUBGROUP, WORKGROUP
from wavecc.backend.spirv.interface import LEAST_SUBGROUP, subgroup_need
from wavecc.backend.spirv.subgroup import Group
from wavecc.backend.strategies import chain_scan, clusters, log_step, matches
from wavecc.backend.strategies.choice import Choice, Method, Reach
from wavecc.backend.strategies.lanes import I1, I32, I64, Exits, LaneBuilder, Term, Value, has_scan
from wavecc.backend.strategies.library import Library
from wavecc.common.diagnostics import CompileError, Location
from wavecc.common.operations import (
    INCLUSIVE,
    KINDS,
    OPERATIONS,
    SCALARS,
    SUBGROUP_SIZE,
    SUBGROUP_SIZE_ATTRIBUTES,
    Reduction,
    Strategy,
    parse_reduction,
)

WORKGROUP_PREFIX = "wavecc.workgroup.reduce."
UNIFORM_ATTRIBUTE = '"wavecc-uniform"'
ARITHMETIC, CLUSTERED = "GroupNonUniformArithmetic", "GroupNonUniformClustered"


def refine(module: ir.Module, expansions: list[Expansion], environment: Environment, file: str) -> list[Expansion]:
    """The plan for SPIR-V: native reductions share nothing, and a stride is better served by shuffles."""
    target, refined = environment.target, []
    needs = ("GroupNonUniformShuffle", "GroupNonUniformBallot", "Int64")  # a stride's mask is computed in 64 bits
    for expansion in expansions:
        choice, lane_bits = expansion.choice, expansion.choice.lane_bits
        if lane_bits and not all(call.reduction.kind.is_shared for call in expansion.calls):  # a cluster has no scans
            is_native = lane_bits == target.wave - 1 and (not environment.is_vulkan or environment.allows(ARITHMETIC))
        elif not lane_bits or not environment.allows(*needs):
            is_native = lane_bits is not None
        elif lane_bits == target.wave - 1:
            is_native = not environment.is_vulkan or any(map(environment.allows, (ARITHMETIC, CLUSTERED)))
        else:
            is_native = not _residues(lane_bits) and environment.allows(CLUSTERED)
        if not is_native:
            refined.append(
                expansion if lane_bits is None else replace(expansion, choice=choice._replace(method=Method.LOG_STEP))
            )
            continue
        need = subgroup_need(module, expansion.calls[0].function)
        least = target.wave if target.exact_wave else max(LEAST_SUBGROUP, need.lanes if need else 0)
        for call in expansion.calls:
            refined.append(
                Expansion((call,), choice._replace(reach=Reach(least, _is_uniform(module, call.instruction))))
            )
    return refined + _workgroup_expansions(module, target.wave, file)


def _is_uniform(module: ir.Module, call: ir.Instruction) -> bool:
    return any(UNIFORM_ATTRIBUTE in module.attribute_groups.get(word, [word]) for word in call.attributes)


def _workgroup_expansions(module: ir.Module, wave: int, file: str) -> list[Expansion]:
    expansions = []
    functions = module.functions.values() if any(name.startswith(WORKGROUP_PREFIX) for name in module.functions) else ()
    for function, block in ((f, block) for f in functions for block in f.blocks):
        for instruction in (i for i in block.instructions if i.callee_name.startswith(WORKGROUP_PREFIX)):
            location = module.location(instruction.debug) or Location(file)
            reduction = parse_reduction(instruction.callee_name.removeprefix(WORKGROUP_PREFIX))
            if not reduction or [str(operand.type) for operand in instruction.operands[:1]] != [reduction.scalar.llvm]:
                raise CompileError(f"the call to '{instruction.callee_name}' has the wrong types", location)
            instruction.operands[1:] = [ir.Constant(types.Int(32), 0)]  # in the place of a mask, which goes unused
            reach = Reach(wave, _is_uniform(module, instruction), is_workgroup=True)
            call = Call(function, block, instruction, reduction, Strategy.FASTEST, location)
            expansions.append(Expansion((call,), Choice(Method.CLUSTERS, "the whole workgroup", wave - 1, reach=reach)))
    return expansions


def _residues(lane_bits: int) -> int:
    """The bits that tell apart the groups within the smallest cluster that holds one."""
    return (1 << lane_bits.bit_length()) - 1 & ~lane_bits


class _Attributes(list[str]):
    """A function's, as written. llvmlite's own set knows too few."""

    def _to_list(self, type: Any) -> list[str]:
        return self


class SubgroupBuilder(LaneBuilder):
    """A mask may have more bits than the subgroup has lanes. Those are zero, so a ring over all its bits works."""

    has_costly_shuffles = True

    def __init__(self, block: Any, environment: Environment) -> None:
        super().__init__(block, environment.target)
        self.mask_type = I64 if self.target.wave > 32 else I32
        self.has_only_clusters = environment.allows(CLUSTERED) and not environment.allows(ARITHMETIC)

    def _call(self, name: str, result: Any, *operands: Value) -> Value:
        value = self.intrinsic(f"wavecc.spirv.{name}", result, *operands)
        value.callee.attributes.add("convergent")
        value.callee.attributes.add("nounwind")
        return value

    def lane(self, plus: Value | None = None) -> Value:
        return self.add(self._call("lane", I32), plus or I32(0))

    def size(self) -> Value:
        size = self.intrinsic(SUBGROUP_SIZE, I32)
        size.callee.attributes = _Attributes(SUBGROUP_SIZE_ATTRIBUTES)
        return size

    def address(self, lane: Value) -> Value:
        return self.and_(lane, I32(self.mask_type.width - 1))

    def shuffle(self, value: Value, address: Value) -> Value:
        return self._call(f"shuffle.{value.type.intrinsic_name}", value.type, value, address)

    def read_lane(self, value: Value, lane: Value) -> Value:
        if value.type == llvm.HalfType():  # to shuffle one, a device needs a further feature
            return self.by_words(lambda word: self.shuffle(word, lane), value)
        return self.shuffle(value, lane)

    def read_first(self, value: Value) -> Value:
        return self.join([LaneBuilder.read_first(self, word) for word in self.split(value)])

    def partition(self, value: Value) -> Value:
        return reduce(self.and_, (self._call("partition", I32, word) for word in self.split(value)))

    def keep_shuffles_in_order(self) -> None:
        pass

    def native(self, term: Term, group: Group, is_asked_for: bool = True) -> Value:
        facts = (
            I32(group.scope),
            I32(group.cluster),
            I1(group.all_active),
            I32(KINDS.index(term.kind)),
            I1(is_asked_for),
        )
        return self._call(f"reduce.{term.operation.name}.{term.scalar.name}", term.value.type, term.value, *facts)


class SubgroupLibrary(Library):
    def __init__(self, environment: Environment, partitions: bool) -> None:
        super().__init__(environment.target)
        self._environment = environment
        self._partitions = partitions

    def _keeps_width(self, choice: Choice, reduction: Reduction) -> bool:
        return choice.method == Method.CLUSTERS or super()._keeps_width(choice, reduction)

    def _lanes(self, block: Any) -> LaneBuilder:
        return SubgroupBuilder(block, self._environment)

    def _match(self, lanes: SubgroupBuilder, choice: Choice, key: Value) -> Value:
        return matches.match(lanes, choice, key, lanes.partition if self._partitions else None)

    def _reduce(self, lanes: SubgroupBuilder, choice: Choice, terms: list[Term], mask: Value) -> list[Term]:
        if choice.method == Method.CLUSTERS:
            return [_by_shape(lanes, term, choice.lane_bits or 0, choice.reach) for term in terms]
        if choice.method not in (Method.LOG_STEP, Method.TWO_GROUPS):
            return list(map(lanes.same_nan, super()._reduce(lanes, choice, terms, mask)))
        # NVIDIA's driver builds its own scan from more shuffles than ours takes.
        is_slower = self._partitions and has_scan(terms)
        if choice.lane_bits is not None or not self._environment.allows(ARITHMETIC) or is_slower:
            results = _by_steps(lanes, terms, mask)
        elif choice.method == Method.TWO_GROUPS:
            results = _each_of_two(lanes, terms, mask)
        else:
            results = _with_shortcut(lanes, terms, mask)
        return [lanes.same_nan(term.holding(result)) for term, result in zip(terms, results, strict=True)]


def _with_shortcut(lanes: SubgroupBuilder, terms: list[Term], mask: Value) -> list[Value]:
    """The native instruction serves where the mask turns out to hold all active lanes. The forms are tuned on an H100.

    Its driver spends several instructions on each arm of a branch, but only one on most reductions of 32-bit integers.
    So those run before the test, and leave the branch a single arm.
    """
    leaves_some_out = lanes.any(lanes.nonzero(lanes.effective_mask(lanes.not_(mask))))
    by_steps = partial(_by_steps, lanes, terms, mask)
    is_cheap = not has_scan(terms) and not terms[0].scalar.is_float and terms[0].operation.name != "mul"
    if _is_one_word(lanes, terms) and is_cheap:
        exits = Exits(lanes)
        exits.unless(leaves_some_out, [_whole_subgroup(lanes, terms[0])])
        return exits.finish(by_steps())
    return lanes.either(leaves_some_out, by_steps, lambda: [_whole_subgroup(lanes, term) for term in terms])


def _each_of_two(lanes: SubgroupBuilder, terms: list[Term], mask: Value) -> list[Value]:
    """A native reduction for each group. Only a proof makes that pay: a test at run time costs what it would save."""
    is_upper = lanes.icmp_unsigned(">", lanes.effective_mask(mask), lanes.effective_mask(lanes.not_(mask)))
    results = []
    for term in terms:
        upper = _whole_subgroup(lanes, term.holding(lanes.select(is_upper, term.value, term.identity)))
        lower = _whole_subgroup(lanes, term.holding(lanes.select(is_upper, term.identity, term.value)))
        results.append(lanes.select(is_upper, upper, lower))
    return results


def _is_one_word(lanes: SubgroupBuilder, terms: list[Term]) -> bool:
    """Whether a mask takes 32 bits, and so do the values."""
    return lanes.mask_type == I32 and [term.scalar.bits for term in terms] == [32]


def _by_steps(lanes: SubgroupBuilder, terms: list[Term], mask: Value) -> list[Value]:
    if _is_one_word(lanes, terms):
        # An early exit then costs as much as a round. Only the chain's last round is worth skipping.
        is_chain = terms[0].kind.is_shared and not terms[0].operation.idempotent
        lanes.exit_rounds = (4,) if is_chain else ()
        if is_chain and not terms[0].scalar.is_float:
            return [chain_scan.reduce_backward(lanes, terms[0], lanes.effective_mask(mask)).value]
    steps = chain_scan.scan if has_scan(terms) else log_step.reduce
    return [term.value for term in steps(lanes, terms, lanes.effective_mask(mask))]


def _whole_subgroup(lanes: SubgroupBuilder, term: Term) -> Value:
    """As `_native`, but here a ballot can tell the sign of a zero sum, which saves a branch."""
    total = lanes.native(term, Group())
    if term.operation.name != "fadd":
        return total
    negative = lanes.fneg(lanes.overloaded("llvm.fabs", total))
    is_positive = lanes.not_(_is_negative(lanes, term))
    if term.kind.is_shared:
        return lanes.select(lanes.any(is_positive), total, negative)
    counts = lanes.nonzero(lanes.rank(lanes.ballot(is_positive)))
    return lanes.select(lanes.or_(counts, is_positive) if term.kind == INCLUSIVE else counts, total, negative)


def _is_negative(lanes: SubgroupBuilder, term: Term) -> Value:
    """By the sign bit, and without 64-bit integers."""
    sign = lanes.fptrunc(term.value, llvm.FloatType()) if term.scalar.bits == 64 else term.value
    bits = lanes.bitcast(sign, llvm.IntType(min(32, term.scalar.bits)))
    return lanes.icmp_signed("<", bits, bits.type(0))


def _by_shape(lanes: SubgroupBuilder, term: Term, lane_bits: int, reach: Reach) -> Term:
    """Groups that interleave take one reduction each, in which the lanes of the others hold the identity."""
    if not term.kind.is_shared:
        return term.holding(_whole_subgroup(lanes, term)) if lane_bits else clusters.reduce(lanes, [term], 0)[0]
    residues = _residues(lane_bits)
    within = partial(_within, lanes, span=1 << lane_bits.bit_length(), reach=reach)
    if not residues:
        return term.holding(within(term)) if lane_bits else term
    own, result = lanes.and_(lanes.lane(), I32(residues)), term.value
    for residue in (number for number in range(residues + 1) if number & residues == number):
        is_mine = lanes.icmp_unsigned("==", own, I32(residue))
        result = lanes.select(is_mine, within(term.holding(lanes.select(is_mine, term.value, term.identity))), result)
    return term.holding(result)


def _within(lanes: SubgroupBuilder, term: Term, span: int, reach: Reach) -> Value:
    """Reduces each run of `span` lanes. A cluster must not be larger than the subgroup."""
    whole = partial(_native, lanes, term, Group(WORKGROUP if reach.is_workgroup else SUBGROUP, 0, reach.all_active))
    clustered = partial(_native, lanes, term, Group(cluster=span))
    prefers_cluster = span < lanes.target.wave or (lanes.has_only_clusters and not reach.is_workgroup)
    if span <= reach.least_wave and prefers_cluster:
        return clustered()
    if span >= lanes.target.wave:
        return whole()
    fits = lanes.icmp_unsigned(">=", lanes.size(), I32(span))
    return lanes.either(fits, lambda: [clustered()], lambda: [whole()])[0]


def _native(lanes: SubgroupBuilder, term: Term, group: Group) -> Value:
    total = lanes.same_nan(term.holding(lanes.native(term, group))).value
    if term.operation.name != "fadd" or group.scope == WORKGROUP:
        return total

    # SPIR-V's sum may start from +0, and so lose the sign where every value is -0. A whole group takes this branch.
    def signed_zero() -> list[Value]:
        is_negative = lanes.zext(_is_negative(lanes, term), I32)
        all_negative = lanes.native(Term(OPERATIONS["umin"], SCALARS["i32"], is_negative), group, is_asked_for=False)
        return [lanes.select(lanes.nonzero(all_negative), term.identity, total)]

    return lanes.either(lanes.fcmp_ordered("==", total, total.type(0)), signed_zero, lambda: [total])[0]
