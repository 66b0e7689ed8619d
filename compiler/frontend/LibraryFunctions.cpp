#include "frontend/LibraryFunctions.h"

using namespace clang;

namespace bailey {

LibraryFunction libraryFunctionOf(const CallExpr *call) {
    static const std::pair<LibraryFunction, std::vector<StringRef>> table[] = {
        {{Effect::Copy, 0, 1, 0b100}, {"memcpy", "memcpy_inline", "memmove", "mempcpy", "__mempcpy"}},
        {{Effect::Copy, 1, 0, 0b100}, {"bcopy"}},
        {{Effect::Fill, 0, -1, 0b100}, {"memset", "memset_inline", "memset_explicit"}},
        {{Effect::Fill, 0, -1, 0b10}, {"bzero", "explicit_bzero"}},
        {{Effect::SetJump}, {"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp"}},
        {{Effect::LongJump}, {"longjmp", "_longjmp", "siglongjmp"}},
        {{Effect::Input, 1, -1, 0b100}, {"read", "pread", "pread64", "recv", "recvfrom", "mq_receive", "msgrcv"}},
        {{Effect::Input, 0, -1, 0b110}, {"fread", "fread_unlocked"}},
        {{Effect::Output, -1, 1, 0b100}, {"write", "pwrite", "pwrite64", "send", "sendto", "mq_send", "msgsnd"}},
        {{Effect::Output, -1, 0, 0b110}, {"fwrite", "fwrite_unlocked"}},
        {{Effect::KeepsRecords},
         {"free", "realloc", "reallocarray", "qsort", "qsort_r", "munmap", "mremap", "mprotect", "madvise", "printf",
          "fprintf", "dprintf", "sprintf", "snprintf", "prefetch", "operator_delete"}},
    };
    const FunctionDecl *callee = call->getDirectCallee();
    if (!callee || !callee->getIdentifier() || (!callee->isExternC() && !callee->getBuiltinID()) ||
        call->getNumArgs() == 0)
        return {};
    StringRef name = callee->getName();
    if (name.starts_with("__sync_"))
        return {Effect::Atomic};
    name.consume_front("__builtin_");
    if (name.consume_back("_chk"))
        name.consume_front("__");
    for (const auto &[function, names] : table)
        if (llvm::is_contained(names, name) && call->getNumArgs() >= unsigned(llvm::bit_width(function.sizeArguments)))
            return function;
    return {};
}

} // namespace bailey
