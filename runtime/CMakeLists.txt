cmake_minimum_required(VERSION 3.20)
project(libbailey C ASM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.S)
list(FILTER sources EXCLUDE REGEX "/(code_start|code_end|read_only_end).S$|/private_start.c$|/runtime/private/[^/]*$|/runtime/private/libc/[^/]*$")
list(PREPEND sources base/code_start.S)
list(APPEND sources base/code_end.S base/read_only_end.S)

# -fno-builtin keeps loops over GS-relative memory from becoming calls to memcpy. The stack protector reads
# thread-local storage, which a static program lacks when the runtime starts. Debian 12's Valgrind cannot read DWARF 5.
add_compile_options(-O2 -gdwarf-4 -fPIC -fno-plt -fvisibility=hidden -fno-builtin -fno-stack-protector
                    "-ffile-prefix-map=${CMAKE_SOURCE_DIR}=runtime"
                    "$<$<COMPILE_LANGUAGE:C>:-std=gnu17;-Wall;-Wextra;-Werror>")
# A program may have variables of these names, so the runtime uses libc's reserved ones. See base/unreserved.c.
add_compile_definitions(_GNU_SOURCE program_invocation_name=__progname_full program_invocation_short_name=__progname)
include_directories(${CMAKE_SOURCE_DIR} ${CMAKE_SOURCE_DIR}/../include)

# Hand-written assembly may call hardened code with a misaligned stack, which a function that calls nothing would survive.
file(GLOB_RECURSE called_by_checks base/*.c process/*.c log/*.c records/*.c)
list(FILTER called_by_checks EXCLUDE REGEX "first_stages.c$")
set_source_files_properties(${called_by_checks} start.c PROPERTIES COMPILE_OPTIONS -mstackrealign)

add_library(bailey_shared SHARED ${sources})
set_target_properties(bailey_shared PROPERTIES SOVERSION 2 LINK_DEPENDS ${CMAKE_SOURCE_DIR}/libbailey.map)
target_link_options(bailey_shared PRIVATE "LINKER:-z,now,-z,relro,-z,nodelete,-z,defs,--as-needed"
                    "LINKER:--version-script=${CMAKE_SOURCE_DIR}/libbailey.map"
                    "LINKER:--version-script=${CMAKE_SOURCE_DIR}/interpose/versions.map")

# What programs link against. It has the runtime's soname and none of libc's names, so those resolve as they would
# without Bailey: to an allocator in an archive, and with their symbol versions.
add_custom_command(OUTPUT stub.S COMMAND ${CMAKE_SOURCE_DIR}/make-stub.sh $<TARGET_FILE:bailey_shared> stub.S
                   DEPENDS bailey_shared make-stub.sh)
add_library(bailey_stub MODULE ${CMAKE_BINARY_DIR}/stub.S)
set_target_properties(bailey_stub PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/bailey"
                      LINKER_LANGUAGE C LINK_DEPENDS ${CMAKE_SOURCE_DIR}/libbailey.map)
target_link_options(bailey_stub PRIVATE -nostdlib "LINKER:-soname,$<TARGET_SONAME_FILE_NAME:bailey_shared>"
                    "LINKER:--version-script=${CMAKE_SOURCE_DIR}/libbailey.map")

add_library(static_objects OBJECT ${sources})
target_compile_definitions(static_objects PRIVATE BAILEY_STATIC)
# Hidden symbols would still clash with a static program's own names, such as `fatal`. In one object they can be local.
add_custom_command(OUTPUT runtime.o
                   COMMAND ${CMAKE_C_COMPILER} -r -nostdlib $<TARGET_OBJECTS:static_objects> -o runtime.o
                   COMMAND ${CMAKE_OBJCOPY} --localize-hidden runtime.o
                   DEPENDS static_objects $<TARGET_OBJECTS:static_objects> COMMAND_EXPAND_LISTS)
add_library(bailey_static STATIC runtime.o)
set_target_properties(bailey_static PROPERTIES LINKER_LANGUAGE C)

set_target_properties(bailey_shared bailey_stub bailey_static PROPERTIES OUTPUT_NAME bailey)

# Private mode has a library of its own, so that no other program pays for loading its libc.
file(GLOB_RECURSE private_sources CONFIGURE_DEPENDS private/*.c private/*.S)
add_library(bailey-private SHARED ${private_sources} private_start.c base/fatal.c base/kernel_call.S base/limits.c base/mapping.c
            base/own_memory.c base/text.c)
set_target_properties(bailey-private PROPERTIES SOVERSION 2 LINK_DEPENDS ${CMAKE_SOURCE_DIR}/private/exports.map
                      BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
target_link_libraries(bailey-private PRIVATE bailey_shared m)
target_link_options(bailey-private PRIVATE "LINKER:-z,now,-z,relro,-z,nodelete,-z,defs"
                    "LINKER:--version-script=${CMAKE_SOURCE_DIR}/private/exports.map")
