// What libc's functions read and write through their arguments.
#pragma once

#include "common/GuardMode.h"
#include "libc/Names.h"

namespace bailey {

using guard::Direction;

// How an argument leads to memory.
enum class Shape : uint8_t {
    Untouched, // kept, compared or handed on, but not followed
    Start,     // an object, or a run of bytes that is accessed from its start
    UpTo,      // the same, unless `count` is zero
    Elements,  // `count` times `factor` times `unit` bytes, in any order
    Stream,    // the same, and only read if the fopen mode in `factor` says so
    Pointee,   // the pointer at `offset` in the object, unless the size_t at `countOffset` in `count` is zero
    Tokens,    // the string that the argument points to, unless argument `count` is a new one
    Vectors,   // `count` struct iovec
    Messages,  // `count` struct mmsghdr, or one struct msghdr
    Strings,   // an array of strings that ends with null
    Fcntl,     // whatever the command in `count` says
    Ioctl,     // whatever the request in `count` says
    Pointers,  // this and each later variable argument that is a pointer
    Words,     // the same, or a number that was made from one
    Print,     // the format, of `unit`-byte characters, for the variable arguments or the va_list after it
    Scan,
};

struct ArgumentUse {
    static constexpr uint8_t none = UINT8_MAX;

    uint8_t argument;
    Direction direction;
    Shape shape = Shape::Start;
    uint8_t count = none; // an argument's position, as is the next
    uint8_t factor = none;
    uint8_t unit = 1;
    uint8_t offset = 0;
    uint8_t countOffset = 0;
    bool isSigned = false;    // a wide count is, as every narrow one is taken to be: a negative one touches nothing
    uint32_t objectBytes = 0; // the size of one object there, if the prototype says
};
using ArgumentUses = llvm::SmallVector<ArgumentUse, 4>;

// The table's row for the function or for its base, or null.
const ArgumentUses *libcRowOf(llvm::StringRef spelling);
// Empty unless the function is libc's, and defined elsewhere. The table says what the prototype cannot. For any other
// argument, a pointer to const is read from its start, and any other pointer to data is written from its start.
ArgumentUses libcUses(const llvm::Function &function);
// What syscall() does with the arguments after this number, which count from 0. None if no table says.
std::optional<ArgumentUses> systemCallUses(uint64_t number);

bool isLibcName(llvm::StringRef name);
inline bool isUnboundedPrint(llvm::StringRef name) {
    return LibcName(name).base == "sprintf" || LibcName(name).base == "vsprintf";
}

// Describes one pointer parameter for guard's request. The word is r (const), w (writable) or - (code), in capitals if
// a size_t parameter follows, and then the size of what the pointer leads to, which is 0 for void.
std::string prototypeWord(bool isCode, bool isConst, bool isFollowedBySize, uint64_t targetBytes);

} // namespace bailey
