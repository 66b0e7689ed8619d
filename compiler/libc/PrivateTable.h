// The labelled libc as the compiler sees it. The rows are those that the runtime makes its portals from.
#pragma once

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSwitch.h>

#include <array>
#include <string>

namespace bailey {

enum class LibcParameter : uint8_t {
    Number,   // also a handle, or an address that is not followed
    Real,     // a float or a double
    Read,     // the private portal takes either region
    Written,  // the private portal takes the private region
    End,      // written, with a pointer into the first argument
    OldBlock, // given up to the heap; the private portal takes either region
    Callback, // for the private portal of qsort, it takes pointers to private data
    More,     // the buffer of variable arguments, which is public; the private portal's %s takes either region
    List,     // a va_list, likewise
};

enum class LibcResult : uint8_t {
    Void,
    Never,
    Number, // computed from the arguments, or a pointer to public data
    Real,
    LongDouble,
    First,  // the first argument itself
    Inside, // a pointer into the first argument, at a place that depends on the data
    Block,  // newly allocated, in the portal's region
};

struct LibcFunction {
    llvm::StringRef name;
    bool hasPrivatePortal = false;
    LibcResult result = LibcResult::Void;
    llvm::SmallVector<LibcParameter, 6> parameters;

    bool isVariadic() const { return !parameters.empty() && parameters.back() == LibcParameter::More; }

    // The name ends in a letter for each register, in capitals if it may be private.
    std::string portalName(bool isPrivate) const {
        const char word = isPrivate ? 'I' : 'i';
        const char real = isPrivate ? 'F' : 'f';
        std::string portal = (isPrivate ? "__bailey_libc_private." : "__bailey_libc.") + name.str() + '.';
        portal += resultLetter(word, real);
        portal += '_';
        for (auto [index, parameter] : llvm::enumerate(parameters)) {
            bool isReturned = index == 0 && result == LibcResult::First;
            portal += isReturned ? 'i' : parameter == LibcParameter::Real ? real : word;
        }
        return portal;
    }

private:
    char resultLetter(char word, char real) const {
        switch (result) {
        case LibcResult::Void:
            return 'v';
        case LibcResult::Never:
            return 'n';
        case LibcResult::Real:
            return real;
        case LibcResult::LongDouble:
            return real == 'F' ? 'X' : 'x';
        case LibcResult::First:
        case LibcResult::Block:
            return 'i';
        default:
            return word;
        }
    }
};

namespace libc_table {

inline LibcResult parseResult(llvm::StringRef word) {
    return llvm::StringSwitch<LibcResult>(word)
        .Case("VOID", LibcResult::Void)
        .Case("NEVER", LibcResult::Never)
        .Case("DOUBLE", LibcResult::Real)
        .Case("FLOAT", LibcResult::Real)
        .Case("LONG_DOUBLE", LibcResult::LongDouble)
        .Case("FIRST", LibcResult::First)
        .Case("INSIDE", LibcResult::Inside)
        .Case("BLOCK", LibcResult::Block)
        .Default(LibcResult::Number);
}

inline LibcParameter parseParameter(llvm::StringRef word) {
    return llvm::StringSwitch<LibcParameter>(word)
        .Case("DOUBLE", LibcParameter::Real)
        .Case("FLOAT", LibcParameter::Real)
        .StartsWith("IN(", LibcParameter::Read)
        .StartsWith("STRING", LibcParameter::Read)
        .StartsWith("OUT(", LibcParameter::Written)
        .StartsWith("BUFFER", LibcParameter::Written)
        .Case("MUTEX", LibcParameter::Written)
        .Case("END", LibcParameter::End)
        .Case("OLD_BLOCK", LibcParameter::OldBlock)
        .Case("CALLBACK", LibcParameter::Callback)
        .Case("MORE", LibcParameter::More)
        .Case("LIST", LibcParameter::List)
        .Default(LibcParameter::Number);
}

// Up to the next comma that is outside parentheses.
inline llvm::StringRef takeWord(llvm::StringRef &words) {
    size_t end = 0;
    for (int depth = 0; end < words.size() && (depth || words[end] != ','); end++)
        depth += (words[end] == '(') - (words[end] == ')');
    llvm::StringRef word = words.take_front(end).trim();
    words = words.substr(end + 1);
    return word;
}

struct Row {
    const char *name;
    const char *words; // null for a variable
    bool hasPrivatePortal;
};

#define PUBLIC(name, ...) {#name, #__VA_ARGS__, false},
#define EITHER(name, ...) {#name, #__VA_ARGS__, true},
#define VARIABLE(name) {#name, nullptr, false},
#define PURE EITHER
#define SERVED_PUBLIC PUBLIC
#define SERVED_EITHER EITHER
#define SERVED_PURE EITHER
#define BY_HAND PUBLIC
inline constexpr Row rows[] = {
#include "../../runtime/private/libc.def"
};
#undef PUBLIC
#undef EITHER
#undef VARIABLE
#undef PURE
#undef SERVED_PUBLIC
#undef SERVED_EITHER
#undef SERVED_PURE
#undef BY_HAND

inline const LibcFunction *find(llvm::StringRef name, bool isVariable) {
    static const auto tables = [] {
        std::array<llvm::StringMap<LibcFunction>, 2> byName;
        for (const Row &row : rows) {
            llvm::StringRef words = row.words ? row.words : "LONG";
            LibcFunction function{row.name, row.hasPrivatePortal, parseResult(takeWord(words)), {}};
            while (!words.empty())
                function.parameters.push_back(parseParameter(takeWord(words)));
            byName[!row.words][row.name] = function;
        }
        return byName;
    }();
    auto found = tables[isVariable].find(name);
    return found == tables[isVariable].end() ? nullptr : &found->second;
}

} // namespace libc_table

// Null if the function has no portal. Variants such as open64, getc_unlocked and __isoc99_sscanf share one.
inline const LibcFunction *libcFunction(llvm::StringRef name) {
    for (llvm::StringRef prefix : {"\01", "__isoc99_", "__isoc23_"})
        name.consume_front(prefix);
    for (llvm::StringRef suffix : {"_unlocked", "64"})
        name.consume_back(suffix);
    return libc_table::find(name, /*isVariable=*/false);
}

// The portal that returns the address of the public stand-in for one of libc's variables, or null.
inline const LibcFunction *libcVariable(llvm::StringRef name) {
    name.consume_front("__");
    return libc_table::find(name, /*isVariable=*/true);
}

} // namespace bailey
