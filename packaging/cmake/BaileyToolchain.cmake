# cmake --toolchain PREFIX/lib/cmake/Bailey/BaileyToolchain.cmake hardens a whole project.
get_filename_component(Bailey_DIR "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(Bailey_PREFIX "${Bailey_DIR}/../../.." ABSOLUTE)
set(CMAKE_C_COMPILER "${Bailey_PREFIX}/bin/bailey-cc")
set(CMAKE_CXX_COMPILER "${Bailey_PREFIX}/bin/bailey-c++")
