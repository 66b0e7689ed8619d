# find_package(Bailey) gives:
#   Bailey::headers   the annotations, which mean nothing to another compiler
#   Bailey::runtime   the headers and libbailey, for vaults and domains
#   Bailey::bailey    the command, for tests that use `bailey run`
# Code is hardened only if it is compiled by Bailey: see BaileyToolchain.cmake.
get_filename_component(Bailey_PREFIX "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(Bailey_PREFIX "${Bailey_PREFIX}/../../.." ABSOLUTE)

if(NOT TARGET Bailey::headers)
  add_library(Bailey::headers INTERFACE IMPORTED)
  set_target_properties(Bailey::headers PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${Bailey_PREFIX}/include")

  # Programs link against the stub, which leaves libc's names to libc and to their own allocators.
  add_library(Bailey::runtime INTERFACE IMPORTED)
  set_target_properties(Bailey::runtime PROPERTIES INTERFACE_LINK_OPTIONS "LINKER:-rpath,${Bailey_PREFIX}/lib"
                        INTERFACE_LINK_LIBRARIES "${Bailey_PREFIX}/lib/bailey/libbailey.so;Bailey::headers")

  add_executable(Bailey::bailey IMPORTED)
  set_target_properties(Bailey::bailey PROPERTIES IMPORTED_LOCATION "${Bailey_PREFIX}/bin/bailey")
endif()
