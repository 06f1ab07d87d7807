cmake_minimum_required(VERSION 3.21)
set(CMAKE_HIP_ARCHITECTURES gfx942 gfx1100 CACHE STRING "The GPUs to compile for")
set(CMAKE_BUILD_TYPE Release CACHE STRING "The type of build")
project(splatting LANGUAGES HIP)

find_package(wavecc REQUIRED)

add_executable(splatting main.hip)
target_link_libraries(splatting PRIVATE wavecc::wavecc)
target_compile_options(splatting PRIVATE -Wall -Wextra -Werror -munsafe-fp-atomics)
