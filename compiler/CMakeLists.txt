cmake_minimum_required(VERSION 3.20)
project(bailey_plugin CXX)

set(BAILEY_LLVM "/usr/lib/llvm-19" CACHE PATH "The Clang and LLVM installation to build against")
if(NOT EXISTS "${BAILEY_LLVM}/include/clang/AST/ASTConsumer.h")
    message(FATAL_ERROR "No Clang headers in ${BAILEY_LLVM}: run `make setup`")
endif()
file(STRINGS "${BAILEY_LLVM}/include/llvm/Config/llvm-config.h" version REGEX "define LLVM_VERSION_MAJOR")
string(REGEX MATCH "[0-9]+" version "${version}")

# Clang and LLVM are not linked: the compiler that loads the plugin supplies them.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(plugin MODULE ${sources})
set_target_properties(plugin PROPERTIES PREFIX "" OUTPUT_NAME "plugin-${version}")
target_include_directories(plugin PRIVATE ${CMAKE_SOURCE_DIR} ${CMAKE_SOURCE_DIR}/../runtime)
target_include_directories(plugin SYSTEM PRIVATE ${BAILEY_LLVM}/include)
target_compile_definitions(plugin PRIVATE NDEBUG)
target_compile_options(plugin PRIVATE -std=c++20 -O1 -fno-rtti -fno-exceptions -fvisibility-inlines-hidden
                       -Wall -Wextra -Werror -fpch-instantiate-templates)
# Installing a package may touch a system header without changing it.
target_compile_options(plugin PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
target_link_options(plugin PRIVATE "LINKER:-Bsymbolic-functions")
target_precompile_headers(plugin PRIVATE <clang/AST/ASTContext.h> <clang/AST/Attr.h> <clang/AST/ExprCXX.h>
                          <llvm/IR/IRBuilder.h> <llvm/IR/IntrinsicInst.h> <llvm/IR/PassManager.h>)
