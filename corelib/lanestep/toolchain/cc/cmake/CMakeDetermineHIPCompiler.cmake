include("${CMAKE_CURRENT_LIST_DIR}/gpu_language.cmake")
lanestep_determine(HIP hip)
