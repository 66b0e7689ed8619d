#include "frontend/private/RefusedRequests.h"

#include "frontend/private/Inference.h"
#include "libc/PrivateTable.h"

#include <abi/private_requests.h>
#include <clang/AST/FormatString.h>

#include <dlfcn.h>
#include <glob.h>
#include <sys/mman.h>

using namespace clang;

namespace bailey::labels {
namespace {

std::optional<int64_t> constantIn(const Expr *argument, const ASTContext &context) {
    Expr::EvalResult result;
    if (!argument->IgnoreParenCasts()->EvaluateAsInt(result, context))
        return std::nullopt;
    return result.Val.getInt().tryExtValue();
}

// Whether a format of scanf's has %mc, whose block is of a size that the portal cannot know.
bool allocatesCharacters(const Expr *format, const ASTContext &context) {
    using namespace analyze_scanf;
    struct : analyze_format_string::FormatStringHandler {
        bool HandleScanfSpecifier(const ScanfSpecifier &specifier, const char *, unsigned) override {
            auto kind = specifier.getConversionSpecifier().getKind();
            isFound |= specifier.getLengthModifier().getKind() == LengthModifier::AsMAllocate &&
                       (kind == ScanfConversionSpecifier::cArg || kind == ScanfConversionSpecifier::CArg);
            return true;
        }
        bool isFound = false;
    } search;
    if (const auto *literal = dyn_cast<StringLiteral>(format->IgnoreParenCasts()); literal && literal->isOrdinary())
        ParseScanfString(search, literal->getString().begin(), literal->getString().end(), context.getLangOpts(),
                         context.getTargetInfo());
    return search.isFound;
}

// Null if nothing is known to be refused.
const Expr *refusedArgument(const CallExpr *call, StringRef name, const ASTContext &context) {
    auto constant = [&](unsigned index) { return constantIn(call->getArg(index), context); };
    if (name == "ioctl") {
        std::optional<int64_t> request = constant(1);
        return request && !is_plain_ioctl(*request) ? call->getArg(1) : nullptr;
    }
    if (name == "getsockopt" || name == "setsockopt") {
        std::optional<int64_t> level = constant(1);
        std::optional<int64_t> option = constant(2);
        bool isRefused =
            level && option && !is_plain_socket_option(static_cast<int>(*level), static_cast<int>(*option));
        return isRefused ? call->getArg(2) : nullptr;
    }
    if (name == "glob")
        return constant(1).value_or(0) & GLOB_ALTDIRFUNC ? call->getArg(1) : nullptr;
    if (name == "madvise")
        return constant(2) == MADV_DONTFORK ? call->getArg(2) : nullptr;
    if (name.ends_with("scanf")) {
        const Expr *format = call->getArg(call->getDirectCallee()->getNumParams() - 1 - name.contains('v'));
        return allocatesCharacters(format, context) ? format : nullptr;
    }
    if (name == "dlsym")
        return constant(0) == reinterpret_cast<intptr_t>(RTLD_NEXT) ? call->getArg(0) : nullptr;
    return nullptr;
}

} // namespace

void checkRequest(const CallExpr *call, const FunctionDecl *callee) {
    const LibcFunction *row = rowOf(callee);
    const ASTContext &context = callee->getASTContext();
    if (const Expr *argument = row ? refusedArgument(call, row->name, context) : nullptr)
        error(context, argument->getExprLoc(),
              "untrusted code cannot ask this of " + quoted(callee) + "; call it from a BAILEY_TRUSTED function");
}

} // namespace bailey::labels
