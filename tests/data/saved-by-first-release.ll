; ModuleID = '<string>'
source_filename = "saved.c"
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

; Function Attrs: convergent mustprogress nofree norecurse nounwind willreturn memory(none)
define hidden i32 @largest(i32 %value, i64 %group) local_unnamed_addr #0 !dbg !4 !wavecc.signature !7 {
entry:
  %.8 = tail call i32 @llvm.amdgcn.wave.reduce.wrt.divergent.mask.umax.i32.i64(i32 %value, i64 %group, i32 1), !dbg !8
  ret i32 %.8, !dbg !9
}

; Function Attrs: convergent mustprogress nofree norecurse nounwind willreturn memory(argmem: readwrite)
define protected amdgpu_kernel void @sums(ptr addrspace(1) writeonly captures(none) %out, ptr addrspace(1) readonly captures(none) %in) local_unnamed_addr #1 !dbg !10 !wavecc.signature !11 {
entry:
  %.8 = tail call i32 @llvm.amdgcn.workitem.id.x(), !dbg !12
  %.10 = tail call i32 @llvm.amdgcn.workgroup.id.x(), !dbg !13
  %.14 = shl i32 %.10, 2, !dbg !14
  %.16 = add i32 %.14, %.8, !dbg !15
  %.17 = zext i32 %.16 to i64, !dbg !15
  %.18 = getelementptr inbounds nuw float, ptr addrspace(1) %in, i64 %.17, !dbg !16
  %.19 = load float, ptr addrspace(1) %.18, align 4, !dbg !16, !amdgpu.noclobber !6
  %.20 = tail call float @llvm.amdgcn.wave.reduce.wrt.divergent.mask.fadd.f32(float %.19, i32 -1, i32 0), !dbg !17
  %.23 = zext i32 %.10 to i64, !dbg !18
  %.24 = getelementptr inbounds nuw float, ptr addrspace(1) %out, i64 %.23, !dbg !19
  store float %.20, ptr addrspace(1) %.24, align 4, !dbg !20
  ret void, !dbg !20
}

; Function Attrs: convergent mustprogress nocallback nofree nounwind willreturn memory(none)
; Unknown intrinsic
declare i32 @llvm.amdgcn.wave.reduce.wrt.divergent.mask.umax.i32.i64(i32, i64, i32 immarg) #2

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x() #3

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef i32 @llvm.amdgcn.workgroup.id.x() #3

; Function Attrs: convergent mustprogress nocallback nofree nounwind willreturn memory(none)
; Unknown intrinsic
declare float @llvm.amdgcn.wave.reduce.wrt.divergent.mask.fadd.f32(float, i32, i32 immarg) #2

attributes #0 = { convergent mustprogress nofree norecurse nounwind willreturn memory(none) "target-cpu"="gfx1100" "target-features"="+wavefrontsize32,-real-true16" "uniform-work-group-size"="false" }
attributes #1 = { convergent mustprogress nofree norecurse nounwind willreturn memory(argmem: readwrite) "target-cpu"="gfx1100" "target-features"="+wavefrontsize32,-real-true16" "uniform-work-group-size"="false" }
attributes #2 = { convergent mustprogress nocallback nofree nounwind willreturn memory(none) }
attributes #3 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, producer: "wavecc", isOptimized: false, runtimeVersion: 0, emissionKind: NoDebug)
!1 = !DIFile(filename: "saved.c", directory: "")
!2 = !{i32 1, !"amdhsa_code_object_version", i32 600}
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = distinct !DISubprogram(name: "largest", scope: !1, file: !1, line: 2, type: !5, scopeLine: 2, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DISubroutineType(types: !6)
!6 = !{}
!7 = !{!"u32", !"value: u32", !"group: u64"}
!8 = !DILocation(line: 3, column: 10, scope: !4)
!9 = !DILocation(line: 3, column: 3, scope: !4)
!10 = distinct !DISubprogram(name: "sums", scope: !1, file: !1, line: 5, type: !5, scopeLine: 5, spFlags: DISPFlagDefinition, unit: !0)
!11 = !{!"void", !"out: *f32", !"in: *const f32"}
!12 = !DILocation(line: 6, column: 19, scope: !10)
!13 = !DILocation(line: 6, column: 61, scope: !10)
!14 = !DILocation(line: 7, column: 78, scope: !10)
!15 = !DILocation(line: 7, column: 86, scope: !10)
!16 = !DILocation(line: 7, column: 73, scope: !10)
!17 = !DILocation(line: 7, column: 16, scope: !10)
!18 = !DILocation(line: 7, column: 7, scope: !10)
!19 = !DILocation(line: 7, column: 3, scope: !10)
!20 = !DILocation(line: 7, column: 14, scope: !10)
