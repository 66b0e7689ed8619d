// Which functions of libc and the C++ runtime a domain may call, although they are not guarded.
#pragma once

#include <llvm/IR/Function.h>

namespace bailey {

enum class DomainRule : uint8_t {
    Refused,         // unless the runtime finds it guarded, or the program has allowed it
    Stateless,       // it writes only errno, and what the table of libc's functions says
    Judged,          // it writes nothing, or the runtime interposes it and decides
    WritesFirst,     // the object that is its first argument
    WritesArguments, // the objects of a linked structure
};

DomainRule domainRuleOf(const llvm::Function &function);

} // namespace bailey
