# find_package(wavecc) gives the target wavecc::wavecc, which is only headers: wavecc.hpp and wave_reduce.h.
get_filename_component(wavecc_INCLUDE_DIR "${CMAKE_CURRENT_LIST_DIR}/../include" ABSOLUTE)

if(NOT TARGET wavecc::wavecc)
  add_library(wavecc::wavecc INTERFACE IMPORTED)
  set_target_properties(wavecc::wavecc PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${wavecc_INCLUDE_DIR}")
  # CMake rejects a feature of a language that the project does not use.
  get_property(_wavecc_languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(";${_wavecc_languages};" MATCHES ";HIP;")
    set_property(TARGET wavecc::wavecc APPEND PROPERTY INTERFACE_COMPILE_FEATURES hip_std_17)
  endif()
  if(";${_wavecc_languages};" MATCHES ";CXX;")
    set_property(TARGET wavecc::wavecc APPEND PROPERTY INTERFACE_COMPILE_FEATURES cxx_std_17)
  endif()
  unset(_wavecc_languages)
endif()
