cmake_minimum_required(VERSION 3.21)
set(GPU_LANGUAGE HIP CACHE STRING "HIP or CUDA")
set(CMAKE_HIP_ARCHITECTURES gfx942 gfx1100 CACHE STRING "The AMD GPUs to compile for")
set(CMAKE_CUDA_ARCHITECTURES 75 90 CACHE STRING "The NVIDIA GPUs to compile for")
set(CMAKE_BUILD_TYPE Release CACHE STRING "The type of build")
project(splatting LANGUAGES ${GPU_LANGUAGE})

find_package(wavecc REQUIRED)
enable_testing()

foreach(name splatting rows)
  add_executable(${name} ${name}.cu)
  set_source_files_properties(${name}.cu PROPERTIES LANGUAGE ${GPU_LANGUAGE})
  target_link_libraries(${name} PRIVATE wavecc::wavecc)
  target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:HIP>:-Wall;-Wextra;-Werror;-munsafe-fp-atomics>"
                                         "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>")
  add_test(NAME ${name} COMMAND ${name}) # which needs a GPU, or `wavecc exec`
endforeach()
