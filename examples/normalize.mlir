// Divides a list by its largest magnitude, in one workgroup of any size. A NaN in the list reaches every result.
gpu.module @kernels {
  gpu.func @normalize(%list: memref<?xf32>, %length: index) kernel {
    %thread = gpu.thread_id x
    %threads = gpu.block_dim x
    %zero = arith.constant 0.0 : f32
    %own = scf.for %i = %thread to %length step %threads iter_args(%so_far = %zero) -> f32 {
      %value = memref.load %list[%i] : memref<?xf32>
      %negated = arith.negf %value : f32
      %both = vector.from_elements %value, %negated : vector<2xf32>
      %next = vector.reduction <maximumf>, %both, %so_far : vector<2xf32> into f32
      scf.yield %next : f32
    }
    %largest = gpu.all_reduce maximumf %own uniform {} : (f32) -> f32
    scf.for %i = %thread to %length step %threads {
      %value = memref.load %list[%i] : memref<?xf32>
      %scaled = arith.divf %value, %largest : f32
      memref.store %scaled, %list[%i] : memref<?xf32>
    }
    gpu.return
  }
}
