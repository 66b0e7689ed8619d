// The names of libc's functions. glibc has several for most, such as pread, pread64 and __pread64_chk.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <dlfcn.h>
#include <gnu/lib-names.h>

namespace bailey {

// Takes a name apart. A program's own write64 or read_chk takes other arguments, so it is its own base.
struct LibcName {
    llvm::StringRef symbol;   // without __builtin_
    llvm::StringRef base;     // also without __..._chk, __isoc99_, __isoc23_, _unlocked and 64
    bool isFortified = false; // _chk: it takes more arguments than the base does

    explicit LibcName(llvm::StringRef name) {
        name.consume_front("__builtin_");
        symbol = name;
        isFortified = name.starts_with("__") && name.consume_back("_chk") && name.consume_front("__");
        for (llvm::StringRef prefix : {"__isoc99_", "__isoc23_"})
            name.consume_front(prefix);
        base = name;
        for (llvm::StringRef suffix : {"_unlocked", "64"})
            name.consume_back(suffix);
        if (name != base && isExported())
            base = name;
    }

    // The compiler runs on the libc that it builds for, so it can ask. libm's scope includes libc and the loader.
    bool isExported() const {
        static void *const libraries = dlopen(LIBM_SO, RTLD_LAZY);
        return dlsym(libraries, symbol.str().c_str());
    }
};

} // namespace bailey
