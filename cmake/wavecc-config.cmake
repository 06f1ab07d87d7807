# find_package(wavecc) gives the target wavecc::wavecc, which is only headers: wavecc.hpp and wave_reduce.h.
get_filename_component(wavecc_INCLUDE_DIR "${CMAKE_CURRENT_LIST_DIR}/../include" ABSOLUTE)

if(NOT TARGET wavecc::wavecc)
  add_library(wavecc::wavecc INTERFACE IMPORTED)
  set_target_properties(wavecc::wavecc PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${wavecc_INCLUDE_DIR}")
  # CMake rejects a feature of a language that the project does not use.
  get_property(_wavecc_languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  foreach(_wavecc_language HIP CUDA CXX)
    if(";${_wavecc_languages};" MATCHES ";${_wavecc_language};")
      string(TOLOWER ${_wavecc_language}_std_17 _wavecc_feature)
      set_property(TARGET wavecc::wavecc APPEND PROPERTY INTERFACE_COMPILE_FEATURES ${_wavecc_feature})
    endif()
  endforeach()
  unset(_wavecc_feature)
  unset(_wavecc_languages)
endif()
