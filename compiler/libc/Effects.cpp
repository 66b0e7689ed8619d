#include "libc/Effects.h"

#include "libc/Table.h"

#include <clang/AST/Expr.h>
#include <llvm/ADT/StringSwitch.h>

using namespace clang;

namespace bailey {
namespace {

// These have no row in the table of accesses, and treat records as the other function does.
StringRef modelOf(StringRef name) {
    return llvm::StringSwitch<StringRef>(name)
        .Case("memcpy_inline", "memcpy")
        .Case("__mempcpy", "mempcpy")
        .Case("memset_inline", "memset")
        .Case("memset_explicit", "memset")
        .Case("mq_receive", "read")
        .Case("msgrcv", "read")
        .Case("mq_send", "write")
        .Case("msgsnd", "write")
        .Default(name);
}

Effect effectOf(StringRef name) {
    static const std::pair<Effect, std::vector<StringRef>> groups[] = {
        {Effect::Copy, {std::begin(libcCopiers), std::end(libcCopiers)}},
        {Effect::SetJump, {std::begin(libcSetJumps), std::end(libcSetJumps)}},
        {Effect::LongJump, {std::begin(libcLongJumps), std::end(libcLongJumps)}},
        {Effect::Fill, {"memset", "bzero", "explicit_bzero"}},
        {Effect::Input, {"read", "pread", "recv", "recvfrom", "fread"}},
        {Effect::Output, {"write", "pwrite", "send", "sendto", "fwrite"}},
        {Effect::KeepsRecords,
         {"free", "realloc", "reallocarray", "qsort", "qsort_r", "munmap", "mremap", "mprotect", "madvise", "printf",
          "fprintf", "dprintf", "sprintf", "snprintf", "prefetch", "operator_delete"}},
    };
    for (const auto &[effect, names] : groups)
        if (llvm::is_contained(names, name))
            return effect;
    return Effect::Unknown;
}

} // namespace

LibraryFunction libraryFunctionOf(const CallExpr *call) {
    const FunctionDecl *callee = call->getDirectCallee();
    if (!callee || !callee->getIdentifier() || (!callee->isExternC() && !callee->getBuiltinID()) ||
        call->getNumArgs() == 0)
        return {};
    if (callee->getName().starts_with("__sync_"))
        return {Effect::Atomic};
    LibcName name(callee->getName());
    StringRef model = modelOf(name.base);
    LibraryFunction function{effectOf(model)};
    if (!llvm::is_contained({Effect::Copy, Effect::Fill, Effect::Input, Effect::Output}, function.effect))
        return function;
    for (const ArgumentUse &use : *libcRowOf(model == name.base ? name.symbol : model)) {
        if (use.shape != Shape::Elements)
            continue;
        (use.direction == Direction::Write ? function.destination : function.source) = use.argument;
        function.sizeArguments = (1U << use.count) | (use.factor == ArgumentUse::none ? 0 : 1U << use.factor);
    }
    bool hasSize = call->getNumArgs() >= static_cast<unsigned>(llvm::bit_width(function.sizeArguments));
    return hasSize ? function : LibraryFunction();
}

} // namespace bailey
