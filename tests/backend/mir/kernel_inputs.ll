; A kernel for each kind of input that the hardware or the runtime gives, and for each setting of the descriptor.

@small = internal addrspace(3) global [3 x i32] poison
@large = internal addrspace(3) global [5000 x i32] poison
@sized_at_launch = external addrspace(3) global [0 x i32], align 64

define amdgpu_kernel void @nothing() {
  ret void
}

define amdgpu_kernel void @group_x(ptr addrspace(1) %out) {
  %x = call i32 @llvm.amdgcn.workgroup.id.x()
  store i32 %x, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @group_z(ptr addrspace(1) %out) {
  %z = call i32 @llvm.amdgcn.workgroup.id.z()
  store i32 %z, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @item_y(ptr addrspace(1) %out) {
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  store i32 %y, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @everything(ptr addrspace(1) %out) {
  %group.x = call i32 @llvm.amdgcn.workgroup.id.x()
  %group.y = call i32 @llvm.amdgcn.workgroup.id.y()
  %group.z = call i32 @llvm.amdgcn.workgroup.id.z()
  %item.x = call i32 @llvm.amdgcn.workitem.id.x()
  %item.y = call i32 @llvm.amdgcn.workitem.id.y()
  %item.z = call i32 @llvm.amdgcn.workitem.id.z()
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %queue = call ptr addrspace(4) @llvm.amdgcn.queue.ptr()
  %dispatch = call i64 @llvm.amdgcn.dispatch.id()
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  store volatile i32 %group.x, ptr addrspace(1) %out
  store volatile i32 %group.y, ptr addrspace(1) %out
  store volatile i32 %group.z, ptr addrspace(1) %out
  store volatile i32 %item.x, ptr addrspace(1) %out
  store volatile i32 %item.y, ptr addrspace(1) %out
  store volatile i32 %item.z, ptr addrspace(1) %out
  store volatile ptr addrspace(4) %packet, ptr addrspace(1) %out
  store volatile ptr addrspace(4) %queue, ptr addrspace(1) %out
  store volatile i64 %dispatch, ptr addrspace(1) %out
  store volatile ptr addrspace(4) %hidden, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @hidden_arguments(i8 %byte, ptr addrspace(4) byref([5 x i64]) align 32 %struct, ptr addrspace(1) %out) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %groups = load i32, ptr addrspace(4) %hidden
  store i32 %groups, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @preloaded(ptr addrspace(1) inreg %out, i32 inreg %a, i64 inreg %b, i32 %loaded) {
  %x = call i32 @llvm.amdgcn.workgroup.id.x()
  store volatile i32 %x, ptr addrspace(1) %out
  store volatile i32 %a, ptr addrspace(1) %out
  store volatile i64 %b, ptr addrspace(1) %out
  store volatile i32 %loaded, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @preloaded_hidden(ptr addrspace(1) inreg %out) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %groups = load i32, ptr addrspace(4) %hidden
  store i32 %groups, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @too_many_to_preload(ptr addrspace(1) inreg %out, <8 x i32> inreg %a, <8 x i32> inreg %b) {
  %sum = add <8 x i32> %a, %b
  store <8 x i32> %sum, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @static_lds(i32 %index) {
  %place = getelementptr i32, ptr addrspace(3) @large, i32 %index
  store volatile i32 1, ptr addrspace(3) %place
  call void @llvm.amdgcn.s.barrier()
  ret void
}

define amdgpu_kernel void @dynamic_lds() {
  store volatile i32 1, ptr addrspace(3) @sized_at_launch
  ret void
}

define amdgpu_kernel void @both_lds(ptr addrspace(1) %out) {
  store volatile i32 1, ptr addrspace(3) @small
  store volatile i32 1, ptr addrspace(3) @sized_at_launch
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  store ptr addrspace(4) %hidden, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @lds_argument(ptr addrspace(3) align 16 %shared, ptr addrspace(1) %out) {
  store volatile i32 1, ptr addrspace(3) %shared
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  store ptr addrspace(4) %hidden, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @scratch(i32 %index) {
  %array = alloca [300 x i32], align 64, addrspace(5)
  %place = getelementptr i32, ptr addrspace(5) %array, i32 %index
  %x = call i32 @llvm.amdgcn.workgroup.id.x()
  store volatile i32 %x, ptr addrspace(5) %place
  ret void
}

define amdgpu_kernel void @flat_scratch(ptr addrspace(1) %out) {
  %word = alloca i32, addrspace(5)
  %flat = addrspacecast ptr addrspace(5) %word to ptr
  store volatile ptr %flat, ptr addrspace(1) %out
  %again = load volatile ptr, ptr addrspace(1) %out
  store volatile i32 1, ptr %again
  ret void
}

define amdgpu_kernel void @dynamic_stack(i32 %count) {
  %array = alloca i32, i32 %count, addrspace(5)
  store volatile i32 1, ptr addrspace(5) %array
  ret void
}

define amdgpu_kernel void @traps(i1 %fatal) {
  call void @llvm.debugtrap()
  br i1 %fatal, label %stop, label %end
stop:
  call void @llvm.trap()
  unreachable
end:
  ret void
}

define amdgpu_kernel void @float_modes(ptr addrspace(1) %out, float %x) "denormal-fp-math"="preserve-sign" "amdgpu-ieee"="false" "amdgpu-dx10-clamp"="false" {
  %square = fmul float %x, %x
  store float %square, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @flushes_singles() "denormal-fp-math-f32"="preserve-sign,ieee" {
  ret void
}

define amdgpu_kernel void @dynamic_mode() "denormal-fp-math"="dynamic" {
  ret void
}

define amdgpu_kernel void @bounded() "amdgpu-flat-work-group-size"="64,64" "amdgpu-waves-per-eu"="2,4" "amdgpu-max-num-workgroups"="4,2,1" "uniform-work-group-size"="true" "target-features"="+cumode" !reqd_work_group_size !0 {
  ret void
}

define amdgpu_kernel void @reduces(ptr addrspace(1) %out, i64 %mask) {
  %group = call i32 @llvm.amdgcn.workgroup.id.y()
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %value = add i32 %group, %item
  %loop = call i32 @llvm.amdgcn.wave.reduce.wrt.divergent.mask.add.i32.i64(i32 %value, i64 %mask, i32 1)
  %whole = call i32 @llvm.amdgcn.wave.reduce.wrt.divergent.mask.umax.i32(i32 %value, i32 -1, i32 0)
  store volatile i32 %loop, ptr addrspace(1) %out
  store volatile i32 %whole, ptr addrspace(1) %out
  ret void
}

declare i32 @llvm.amdgcn.wave.reduce.wrt.divergent.mask.add.i32.i64(i32, i64, i32)
declare i32 @llvm.amdgcn.wave.reduce.wrt.divergent.mask.umax.i32(i32, i32, i32)

!0 = !{i32 64, i32 1, i32 1}
