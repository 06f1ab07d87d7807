// Sums each row of a matrix with 8 columns. A cluster of 8 lanes serves one row, so a subgroup sums several at once.
gpu.module @kernels {
  gpu.func @row_sums(%matrix: memref<?x8xf32>, %sums: memref<?xf32>, %rows: index) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    %thread = gpu.global_id x
    %row = arith.divui %thread, %c8 : index
    %column = arith.remui %thread, %c8 : index
    %inside = arith.cmpi ult, %row, %rows : index
    scf.if %inside {
      %value = memref.load %matrix[%row, %column] : memref<?x8xf32>
      %sum = gpu.subgroup_reduce add %value cluster(size = 8) : (f32) -> f32
      %first = arith.cmpi eq, %column, %c0 : index
      scf.if %first {
        memref.store %sum, %sums[%row] : memref<?xf32>
      }
    }
    gpu.return
  }
}
