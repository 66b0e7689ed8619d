// Everything that differs between the supported versions of Clang and LLVM.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Function.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#if LLVM_VERSION_MAJOR >= 22
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

namespace bailey::compat {

inline clang::AsmLabelAttr *literalAsmLabel(clang::ASTContext &context, llvm::StringRef label) {
#if LLVM_VERSION_MAJOR >= 22
    return clang::AsmLabelAttr::CreateImplicit(context, label);
#else
    return clang::AsmLabelAttr::CreateImplicit(context, label, /*IsLiteralLabel=*/true);
#endif
}

inline clang::QualType typeOf(const clang::ASTContext &context, const clang::RecordDecl *record) {
#if LLVM_VERSION_MAJOR >= 22
    return context.getCanonicalTagType(record);
#else
    return context.getRecordType(record);
#endif
}

// Records are kept by address, so the address must count as used, or LLVM 22 passes a copy's original in its place.
inline void markNotCaptured(llvm::Function &function, unsigned parameter) {
#if LLVM_VERSION_MAJOR >= 22
    function.addParamAttr(parameter, llvm::Attribute::getWithCaptureInfo(
                                         function.getContext(), llvm::CaptureInfo(llvm::CaptureComponents::Address)));
#else
    function.addParamAttr(parameter, llvm::Attribute::NoCapture);
#endif
}

inline llvm::SCEVExpander expanderFor(llvm::ScalarEvolution &evolution) {
#if LLVM_VERSION_MAJOR >= 22
    return llvm::SCEVExpander(evolution, "bailey");
#else
    return llvm::SCEVExpander(evolution, evolution.getDataLayout(), "bailey");
#endif
}

} // namespace bailey::compat
