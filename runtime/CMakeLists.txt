cmake_minimum_required(VERSION 3.20)
project(libbailey C ASM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.S)

# -fno-builtin keeps loops over GS-relative memory from becoming calls to memcpy. The stack protector reads
# thread-local storage, which a static program lacks when the runtime starts. Debian 12's Valgrind cannot read DWARF 5.
add_compile_options(-O2 -gdwarf-4 -fPIC -fno-plt -fvisibility=hidden -fno-builtin -fno-stack-protector
                    "-ffile-prefix-map=${CMAKE_SOURCE_DIR}=runtime"
                    "$<$<COMPILE_LANGUAGE:C>:-std=gnu17;-fexceptions;-Wall;-Wextra;-Werror>")
add_compile_definitions(_GNU_SOURCE)
include_directories(${CMAKE_SOURCE_DIR} ${CMAKE_SOURCE_DIR}/../include)

add_library(bailey_shared SHARED ${sources})
set_target_properties(bailey_shared PROPERTIES SOVERSION 1 LINK_DEPENDS ${CMAKE_SOURCE_DIR}/libbailey.map)
target_link_options(bailey_shared PRIVATE "LINKER:-z,now,-z,relro,-z,nodelete,-z,defs,--as-needed"
                    "LINKER:--version-script=${CMAKE_SOURCE_DIR}/libbailey.map")

add_library(bailey_static STATIC ${sources})
target_compile_definitions(bailey_static PRIVATE BAILEY_STATIC)

set_target_properties(bailey_shared bailey_static PROPERTIES OUTPUT_NAME bailey)
