# Builds an unmodified CUDA or HIP project for lanestep's simulated GPU:
#   cmake -B build --toolchain "$(lanestep cc --cmake-toolchain)"
# The modules beside this file take the place of CMake's own, which look for a vendor's toolkit.
find_program(LANESTEP lanestep HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../../../../../bin" REQUIRED)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES LANESTEP)
list(PREPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
set(CMAKE_C_COMPILER "${LANESTEP}" cc)
set(CMAKE_CXX_COMPILER "${LANESTEP}" cc)
