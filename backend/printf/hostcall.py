"""The device's side of ROCm's hostcall, and of the messages that `printf` sends through it, as IR.

The runtime hands each kernel a buffer with a stack of free packets and a stack of ready ones. One lane pops a packet,
each lane fills in its eight words, and that lane pushes the packet, rings the doorbell and waits for the answers.
The functions have the names of ROCm's own, which take their place where a module has them.

ROCm can also be built with a second protocol, and nothing in the buffer tells which it speaks. So code that is written
to a file takes the transport from ROCm's own libraries where they are found. The simulator speaks only the first.
"""

from wavecc.backend.ir import model as ir
from wavecc.backend.ir.parser import parse_module
from wavecc.common import hidden_arguments

BEGINS, ENDS, COUNT_SHIFT = 1, 2, 5  # in a message's descriptor, which the host answers with the next one
WORDS = 7  # that follow the descriptor in a packet
SEND, SEND_STRING, SEND_TABLE = "__ockl_printf_append_args", "wavecc.send.string", "wavecc.send.table"

TRANSPORT = "__ockl_hostcall_preview"
NO_PRECISION = -1

_BUFFER = "ptr addrspace(1)"
_SYSTEM = 'syncscope("one-as")'


def _each(text: str, count: int = WORDS, separator: str = ", ") -> str:
    return separator.join(text.format(n=n, offset=8 * n) for n in range(count))


def _lines(text: str, count: int = WORDS) -> str:
    return _each(text, count, "\n")


def _fields(name: str, **offsets: int) -> str:
    return "\n".join(f"%{field}.at = getelementptr i8, {_BUFFER} %{name}, i64 {at}" for field, at in offsets.items())


_TRANSPORT = f"""
define internal <2 x i64> @__ockl_hostcall_preview(i32 %service, {_each("i64 %word.{n}", 8)}) {{
start:
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %buffer.at = getelementptr inbounds i8, ptr addrspace(4) %hidden, i64 BUFFER_OFFSET
  %buffer = load {_BUFFER}, ptr addrspace(4) %buffer.at, align 8
  {_fields("buffer", payloads=8, doorbell=16, free=24, ready=32, mask=40)}
  %headers = load {_BUFFER}, {_BUFFER} %buffer
  %payloads = load {_BUFFER}, {_BUFFER} %payloads.at
  %mask = load i64, {_BUFFER} %mask.at
  %active = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %lane)
  %leads = icmp eq i32 %lane, %first
  br i1 %leads, label %pop, label %fill
pop:
  %top = load atomic i64, {_BUFFER} %free.at {_SYSTEM} acquire, align 8
  %top.index = and i64 %top, %mask
  %top.at = getelementptr [3 x i64], {_BUFFER} %headers, i64 %top.index
  %below = load atomic i64, {_BUFFER} %top.at {_SYSTEM} monotonic, align 8
  %swap = cmpxchg {_BUFFER} %free.at, i64 %top, i64 %below {_SYSTEM} acquire monotonic
  %popped = extractvalue {{ i64, i1 }} %swap, 1
  br i1 %popped, label %fill, label %pop
fill:
  %own = phi i64 [ 0, %start ], [ %top, %pop ]
  %ticket = call i64 @llvm.amdgcn.readfirstlane.i64(i64 %own)
  %index = and i64 %ticket, %mask
  %header = getelementptr [3 x i64], {_BUFFER} %headers, i64 %index
  {_fields("header", active=8, service=16, control=20)}
  %slot = getelementptr [64 x [8 x i64]], {_BUFFER} %payloads, i64 %index, i32 %lane
  {_lines(f"%word.{{n}}.at = getelementptr i8, {_BUFFER} %slot, i64 {{offset}}", 8)}
  {_lines(f"store i64 %word.{{n}}, {_BUFFER} %word.{{n}}.at", 8)}
  call void @llvm.amdgcn.wave.barrier()
  br i1 %leads, label %post, label %wait
post:
  store i64 %active, {_BUFFER} %active.at
  store i32 %service, {_BUFFER} %service.at
  store i32 1, {_BUFFER} %control.at
  call void @wavecc.host.push({_BUFFER} %ready.at, {_BUFFER} %header, i64 %ticket)
  %doorbell = load {_BUFFER}, {_BUFFER} %doorbell.at
  call void @wavecc.host.ring({_BUFFER} %doorbell)
  br label %wait
wait:
  call void @llvm.amdgcn.wave.barrier()
  call void @llvm.amdgcn.s.sleep(i32 1)
  %control = load atomic i32, {_BUFFER} %control.at {_SYSTEM} acquire, align 4
  %agreed = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %control)
  %is_pending = trunc i32 %agreed to i1
  br i1 %is_pending, label %wait, label %collect
collect:
  %answer = load <2 x i64>, {_BUFFER} %slot, align 8
  call void @llvm.amdgcn.wave.barrier()
  br i1 %leads, label %release, label %done
release:
  ; The bits above the index count the packet's uses, so that a stale swap fails. 0 is the empty stack.
  %step = add i64 %mask, 1
  %counted = add i64 %ticket, %step
  %wraps = icmp eq i64 %counted, 0
  %renewed = select i1 %wraps, i64 %step, i64 %counted
  call void @wavecc.host.push({_BUFFER} %free.at, {_BUFFER} %header, i64 %renewed)
  br label %done
done:
  call void @llvm.amdgcn.wave.barrier()
  ret <2 x i64> %answer
}}

define internal void @wavecc.host.push({_BUFFER} %stack, {_BUFFER} %header, i64 %ticket) {{
start:
  br label %try
try:
  %top = load atomic i64, {_BUFFER} %stack {_SYSTEM} monotonic, align 8
  store i64 %top, {_BUFFER} %header
  %swap = cmpxchg {_BUFFER} %stack, i64 %top, i64 %ticket {_SYSTEM} release monotonic
  %pushed = extractvalue {{ i64, i1 }} %swap, 1
  br i1 %pushed, label %done, label %try
done:
  ret void
}}

define internal void @wavecc.host.ring({_BUFFER} %signal) {{
start:
  {_fields("signal", value=8, mailbox=16, event=24)}
  %before = atomicrmw add {_BUFFER} %value.at, i64 1 {_SYSTEM} release
  %mailbox = load {_BUFFER}, {_BUFFER} %mailbox.at
  %is_polled = icmp eq {_BUFFER} %mailbox, null
  br i1 %is_polled, label %done, label %interrupt
interrupt:
  %event = load i32, {_BUFFER} %event.at
  %letter = zext i32 %event to i64
  store atomic i64 %letter, {_BUFFER} %mailbox {_SYSTEM} release, align 8
  %short = and i32 %event, {(1 << 23) - 1}
  %uniform = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %short)
  call void @llvm.amdgcn.s.sendmsg(i32 1, i32 %uniform)
  br label %done
done:
  ret void
}}
"""

_MESSAGES = f"""
define internal i64 @{SEND}(i64 %message, i32 %count, {_each("i64 %word.{n}")}, i32 %last) {{
  %is_last = icmp ne i32 %last, 0
  %end = select i1 %is_last, i32 {ENDS}, i32 0
  %length = shl i32 %count, {COUNT_SHIFT}
  %fields = or i32 %length, %end
  %wide = zext i32 %fields to i64
  %cleared = and i64 %message, {~(7 << COUNT_SHIFT)}
  %descriptor = or i64 %cleared, %wide
  %answer = call <2 x i64> @__ockl_hostcall_preview(i32 2, i64 %descriptor, {_each("i64 %word.{n}")})
  %next = extractelement <2 x i64> %answer, i32 0
  ret i64 %next
}}

; The table is padded to whole packets.
define internal i64 @{SEND_TABLE}(i64 %first, ptr addrspace(4) %table, i32 %count, i32 %last) {{
start:
  br label %packet
packet:
  %message = phi i64 [ %first, %start ], [ %next, %packet ]
  %sent = phi i32 [ 0, %start ], [ %after, %packet ]
  %row = getelementptr i64, ptr addrspace(4) %table, i32 %sent
  {_lines("%word.{n}.at = getelementptr i8, ptr addrspace(4) %row, i64 {offset}")}
  {_lines("%word.{n} = load i64, ptr addrspace(4) %word.{n}.at")}
  %left = sub i32 %count, %sent
  %taken = call i32 @llvm.umin.i32(i32 %left, i32 {WORDS})
  %after = add i32 %sent, %taken
  %is_all = icmp eq i32 %after, %count
  %ends = select i1 %is_all, i32 %last, i32 0
  %next = call i64 @{SEND}(i64 %message, i32 %taken, {_each("i64 %word.{n}")}, i32 %ends)
  br i1 %is_all, label %done, label %packet
done:
  ret i64 %next
}}

; A word at a time, which keeps the code short. As in ROCm, a null pointer is an empty string. The string is cut to the
; precision and filled to the width here: ROCm's host takes the length that it prints for the length that it was sent.
define internal i64 @{SEND_STRING}(i64 %first, ptr %text, i32 %width, i32 %precision, i32 %last) {{
start:
  %is_null = icmp eq ptr %text, null
  %limit = select i1 %is_null, i32 0, i32 %precision
  br label %measure
measure:
  %length = phi i32 [ 0, %start ], [ %longer, %peek ]
  %is_cut = icmp eq i32 %length, %limit
  br i1 %is_cut, label %measured, label %peek
peek:
  %end.at = getelementptr i8, ptr %text, i32 %length
  %end = load i8, ptr %end.at
  %longer = add i32 %length, 1
  %is_end = icmp eq i8 %end, 0
  br i1 %is_end, label %measured, label %measure
measured:
  %field = call i32 @llvm.abs.i32(i32 %width, i1 false)
  %total = call i32 @llvm.umax.i32(i32 %field, i32 %length)
  %right = call i32 @llvm.smax.i32(i32 %width, i32 %length)
  %lead = sub i32 %right, %length
  br label %word
word:
  %message = phi i64 [ %first, %measured ], [ %next, %send ]
  %from = phi i32 [ 0, %measured ], [ %following, %send ]
  br label %byte
byte:
  %place = phi i32 [ %from, %word ], [ %following, %gather ]
  %so_far = phi i64 [ 0, %word ], [ %bytes, %gather ]
  %index = sub i32 %place, %lead
  %is_text = icmp ult i32 %index, %length
  %is_field = icmp ult i32 %place, %total
  %filler = select i1 %is_field, i8 32, i8 0
  br i1 %is_text, label %read, label %gather
read:
  %at = getelementptr i8, ptr %text, i32 %index
  %own = load i8, ptr %at
  br label %gather
gather:
  %character = phi i8 [ %filler, %byte ], [ %own, %read ]
  %wide = zext i8 %character to i64
  %bytes = call i64 @llvm.fshr.i64(i64 %wide, i64 %so_far, i64 8)
  %following = add i32 %place, 1
  %rest = and i32 %following, 7
  %is_full = icmp eq i32 %rest, 0
  br i1 %is_full, label %send, label %byte
send:
  %is_all = icmp ugt i32 %following, %total
  %ends = select i1 %is_all, i32 %last, i32 0
  %next = call i64 @{SEND}(i64 %message, i32 1, i64 %bytes, {_each("i64 0", WORDS - 1)}, i32 %ends)
  br i1 %is_all, label %done, label %word
done:
  ret i64 %next
}}
"""


def _entry_points(family: str, begin: str, stream: int) -> str:
    """What clang and HIP's headers call. A message's first word tells the stream."""
    return f"""
define internal i64 @__ockl_{family}_{begin} {{
  %next = call i64 @{SEND}(i64 {BEGINS}, i32 1, i64 {stream}, {_each("i64 0", WORDS - 1)}, i32 0)
  ret i64 %next
}}

define internal i64 @__ockl_{family}_append_string_n(i64 %message, ptr %text, i64 %size, i32 %last) {{
  %next = call i64 @{SEND_STRING}(i64 %message, ptr %text, i32 0, i32 {NO_PRECISION}, i32 %last)
  ret i64 %next
}}
"""


_TO_STDERR = f"""
define internal i64 @__ockl_fprintf_append_args(i64 %message, i32 %count, {_each("i64 %word.{n}")}, i32 %last) {{
  %next = call i64 @{SEND}(i64 %message, i32 %count, {_each("i64 %word.{n}")}, i32 %last)
  ret i64 %next
}}
"""


def supply(module: ir.Module, with_transport: bool) -> list[ir.Function]:
    """As `device_library.supply`, and with the functions that those call. The transport may be left undefined."""
    prefixes = ("__ockl_printf", "__ockl_fprintf", "wavecc.send", TRANSPORT)
    if not (pending := [name for name in module.functions if name.startswith(prefixes)]):
        return []
    offset = hidden_arguments.layout(module.code_object_version).offset("hostcall_buffer")
    entry_points = _entry_points("printf", "begin(i64 %version)", 0) + _entry_points("fprintf", "stderr_begin()", 1)
    text = _TRANSPORT.replace("BUFFER_OFFSET", str(offset)) + _MESSAGES + entry_points + _TO_STDERR
    library, supplied = parse_module(text).functions, []
    for name in pending:
        if name == TRANSPORT and not with_transport:
            module.declare(name, library[name].result, [p.value.type for p in library[name].parameters], ["convergent"])
        elif name in library and (name not in module.functions or module.functions[name].body is None):
            module.functions[name] = library[name]
            supplied.append(library[name])
            pending += sorted(library[name].globals_read())
    return supplied
