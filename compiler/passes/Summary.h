// What `bailey inspect` is told about a translation unit. docs/internals/architecture.md has the format.
#pragma once

#include "common/Marker.h"

#include <llvm/IR/Module.h>

namespace bailey {

// These are kept in the module, since the first pass and the last may run in different processes.
// The name is that of a foreign call's callee, or of a field that the site does not name.
void noteRelaxed(llvm::Module &module, const Site &site, llvm::StringRef reason, llvm::StringRef name = {});
void noteUnprotected(llvm::Module &module, const Site &site, llvm::StringRef reason);

struct Counts {
    unsigned functions = 0;
    unsigned splitFrames = 0;
    unsigned checkedReturns = 0;
    unsigned exactChecks = 0;
    unsigned relaxedChecks = 0;
    unsigned vtableChecks = 0;
    unsigned jumpBufferChecks = 0;
    unsigned dataChecks = 0;
    unsigned guardChecks = 0;
};

void emitSummary(llvm::Module &module, const Counts &counts, bool exactReturns);

// These also serve -fbailey-private, whose summary has other fields.
std::string asUtf8(llvm::StringRef text);
void emitSummarySection(llvm::Module &module, llvm::StringRef section, llvm::StringRef json);

} // namespace bailey
