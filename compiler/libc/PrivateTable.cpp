#include "libc/PrivateTable.h"

#include "libc/Names.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSwitch.h>

using namespace llvm;

namespace bailey {
namespace {

enum class Kind : uint8_t { Public, Either, Pure, Telling, ByHand };

struct Row {
    const char *name;
    const char *words;
    Kind kind;
};

#define PUBLIC(name, ...) {#name, #__VA_ARGS__, Kind::Public},
#define EITHER(name, ...) {#name, #__VA_ARGS__, Kind::Either},
#define PURE(name, ...) {#name, #__VA_ARGS__, Kind::Pure},
#define TELLING(name, ...) {#name, #__VA_ARGS__, Kind::Telling},
#define SERVED_PUBLIC PUBLIC
#define SERVED_EITHER EITHER
#define SERVED_PURE PURE
#define SERVED_TELLING TELLING
#define BY_HAND(name, ...) {#name, #__VA_ARGS__, Kind::ByHand},
constexpr Row rows[] = {
#include "abi/private_libc.def"
};

LibcResult parseResult(StringRef word) {
    return StringSwitch<LibcResult>(word)
        .StartsWith("TOLD_", LibcResult::Told)
        .Case("FIRST", LibcResult::First)
        .Case("INSIDE", LibcResult::Inside)
        .Case("BLOCK", LibcResult::Block)
        .Default(LibcResult::Other);
}

LibcParameter parseParameter(StringRef word) {
    return StringSwitch<LibcParameter>(word)
        .StartsWith("IN(", LibcParameter::Read)
        .StartsWith("STRING", LibcParameter::Read)
        .Case("OLD_BLOCK", LibcParameter::OldBlock)
        .Case("LIST", LibcParameter::List)
        .StartsWith("OUT(", LibcParameter::Written)
        .StartsWith("BUFFER", LibcParameter::Written)
        .Case("END", LibcParameter::End)
        .Case("CALLBACK", LibcParameter::Callback)
        .Case("MORE", LibcParameter::More)
        .Default(LibcParameter::Number);
}

// Up to the next comma that is outside parentheses.
StringRef takeWord(StringRef &words) {
    size_t end = 0;
    for (int depth = 0; end < words.size() && (depth || words[end] != ','); end++)
        depth += (words[end] == '(') - (words[end] == ')');
    StringRef word = words.take_front(end).trim();
    words = words.substr(end + 1);
    return word;
}

LibcErrno errnoOf(const Row &row) {
    if (row.kind == Kind::Telling)
        return StringRef(row.words).contains("STRING") ? LibcErrno::TellsOfText : LibcErrno::TellsOfArguments;
    // A format's result shows that it failed, and atoi need not tell.
    StringRef name = row.name;
    bool isNeeded = row.kind == Kind::Either && !name.ends_with("printf") && !name.starts_with("ato");
    return isNeeded ? LibcErrno::KeptBack : LibcErrno::Unneeded;
}

} // namespace

const LibcFunction *libcFunction(StringRef spelling) {
    static const StringMap<LibcFunction> table = [] {
        StringMap<LibcFunction> byName;
        for (const Row &row : rows) {
            StringRef words = row.words;
            bool isSimple = !words.contains("LIST") && !words.contains("WIDE");
            LibcFunction function{.name = row.name,
                                  .hasPrivatePortal = row.kind != Kind::Public && row.kind != Kind::ByHand,
                                  .canBeReleasedTo = row.kind == Kind::Public && isSimple,
                                  .privateErrno = errnoOf(row),
                                  .result = parseResult(takeWord(words)),
                                  .parameters = {}};
            while (!words.empty())
                function.parameters.push_back(parseParameter(takeWord(words)));
            byName[row.name] = function;
        }
        byName["mmap"].result = LibcResult::Mapping;
        // These would keep or return a pointer to private memory, which is later followed as public.
        for (const char *name : {"mremap", "qsort_r", "bsearch", "putenv", "strtok", "open_memstream", "getpwuid_r",
                                 "getpwnam_r", "gethostbyname_r"})
            byName[name].canBeReleasedTo = false;
        for (const char *name : {"pthread_mutex_lock", "pthread_mutex_unlock"})
            byName[name].canBeReleasedTo = true;
        return byName;
    }();
    LibcName name(spelling);
    // A fortified function's extra arguments do not fit its base's portal.
    auto found = table.find(name.isFortified || table.contains(name.symbol) ? name.symbol : name.base);
    return found == table.end() ? nullptr : &found->second;
}

} // namespace bailey
