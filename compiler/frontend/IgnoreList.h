// The lists named by -fbailey-ignore, in Clang's special case list format.
#pragma once

#include <llvm/Support/Error.h>
#include <llvm/Support/SpecialCaseList.h>

#include <memory>
#include <vector>

namespace bailey {

class IgnoreList {
public:
    llvm::Error add(llvm::StringRef path);
    bool empty() const { return lists.empty(); }
    // `kind` is fun, src, global, type or field.
    bool contains(llvm::StringRef kind, llvm::StringRef name, llvm::StringRef category = "") const;

    // The line that matches exactly this name.
    static std::string entryFor(llvm::StringRef kind, llvm::StringRef name);

private:
    std::vector<std::unique_ptr<llvm::SpecialCaseList>> lists;
};

} // namespace bailey
