// The names of libc's functions. glibc has several for most, such as pread, pread64 and __pread64_chk.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <dlfcn.h>
#include <gnu/lib-names.h>

namespace bailey {

// Takes a name apart by its spelling alone, so a program's own write64 also has the base "write".
struct LibcName {
    llvm::StringRef symbol;   // without __builtin_
    llvm::StringRef base;     // also without __..._chk, __isoc99_, __isoc23_, _unlocked and 64
    bool isFortified = false; // _chk: it takes more arguments than the base does
    bool hasSuffix = false;   // _unlocked or 64

    explicit LibcName(llvm::StringRef name) {
        name.consume_front("__builtin_");
        symbol = name;
        isFortified = name.consume_back("_chk");
        if (isFortified)
            name.consume_front("__");
        for (llvm::StringRef prefix : {"__isoc99_", "__isoc23_"})
            name.consume_front(prefix);
        for (llvm::StringRef suffix : {"_unlocked", "64"})
            hasSuffix |= name.consume_back(suffix);
        base = name;
    }

    // The compiler runs on the libc that it builds for, so it can ask. libm's scope includes libc and the loader.
    bool isExported() const {
        static void *const libraries = dlopen(LIBM_SO, RTLD_LAZY);
        return dlsym(libraries, symbol.str().c_str());
    }
};

} // namespace bailey
