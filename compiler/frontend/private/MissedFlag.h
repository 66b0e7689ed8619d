#pragma once

#include <clang/AST/ASTConsumer.h>

namespace bailey::labels {

// For a file with neither -fbailey-private nor -fbailey-trusted: an error at the first place that handles private data.
std::unique_ptr<clang::ASTConsumer> refusePrivateData();

} // namespace bailey::labels
