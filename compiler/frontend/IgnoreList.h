// The lists named by -fbailey-ignore, in Clang's special case list format.
#pragma once

#include <llvm/Support/Error.h>
#include <llvm/Support/SpecialCaseList.h>

#include <memory>
#include <set>
#include <string>
#include <vector>

namespace bailey {

class IgnoreList {
public:
    llvm::Error add(llvm::StringRef path);
    bool empty() const { return lists.empty(); }
    // `kind` is fun, src, global, type or field.
    bool contains(llvm::StringRef kind, llvm::StringRef name, llvm::StringRef category = "") const;
    // The names that `contains` has found so far.
    const std::set<std::string> &matched() const { return found; }

    // In the form of runtime/abi/hardened.h.
    static std::string nameFor(llvm::StringRef kind, llvm::StringRef name, llvm::StringRef category = "");
    // The line that matches exactly this name.
    static std::string entryFor(llvm::StringRef kind, llvm::StringRef name);

private:
    std::vector<std::unique_ptr<llvm::SpecialCaseList>> lists;
    mutable std::set<std::string> found;
};

} // namespace bailey
