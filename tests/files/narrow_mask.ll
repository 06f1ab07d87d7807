; WAVECC-TEST: 1
; On wave64 a 32-bit mask is repeated in both halves.
; TARGETS: gfx942 gfx1100 wave64

define i32 @f(i32 %v, i32 %m) {
  %r = call i32 @llvm.amdgcn.wave.reduce.wrt.divergent.mask.add.i32(i32 %v, i32 %m, i32 0)
  ret i32 %r
}
declare i32 @llvm.amdgcn.wave.reduce.wrt.divergent.mask.add.i32(i32, i32, i32 immarg)

; Lanes i and i + 32 form a group.
; CALL: f(range(64), [1 << lane % 32 for lane in range(64)])
; EXPECT: [2 * lane + 32 for lane in range(32)] * 2

; EMIT: stock-ll
; CHECK-NOT: divergent.mask
