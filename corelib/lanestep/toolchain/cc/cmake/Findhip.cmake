# `lanestep cc` supplies the runtime and its headers, so these targets have nothing to add.
set(hip_FOUND TRUE)
foreach(_target hip::host hip::device hip::amdhip64)
  if(NOT TARGET ${_target})
    add_library(${_target} INTERFACE IMPORTED)
  endif()
endforeach()
