// The functions of libc that code under -fbailey-private may call. The rows are those of runtime/abi/private_libc.def,
// from which the runtime makes a public portal for each function, and for some also a private one.
#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

namespace bailey {

enum class LibcParameter : uint8_t {
    Number,   // also a handle, or an address that is not followed
    Read,     // the private portal takes either region
    OldBlock, // the same, but given up to the heap
    List,     // a va_list, of public arguments
    Written,  // the private portal takes the private region
    End,      // written, with a pointer into the first argument
    Callback, // for the private portal of qsort, it takes pointers to private data
    More,     // the buffer of variable arguments, which is public; the private portal's %s takes either region
};

enum class LibcResult : uint8_t {
    Other,   // nothing, a number, or a pointer to public data
    Told,    // a number that is public
    First,   // the first argument itself
    Inside,  // a pointer into the first argument, at a place that depends on the data
    Block,   // newly allocated, in the portal's region
    Mapping, // the same, at an address that may depend on the arguments
};

// What a private portal does about errno, which is public.
enum class LibcErrno : uint8_t {
    Unneeded,
    KeptBack,         // libc would set it
    TellsOfArguments, // it is set, as the numbers and addresses decide
    TellsOfText,      // and as a string's characters do
};

struct LibcFunction {
    llvm::StringRef name;
    bool hasPrivatePortal = false;
    bool canBeReleasedTo = false;
    LibcErrno privateErrno = LibcErrno::Unneeded;
    LibcResult result = LibcResult::Other;
    llvm::SmallVector<LibcParameter, 6> parameters;
};

// Null if the function has no portal. Variants such as open64, getc_unlocked and __isoc99_sscanf share their base's.
const LibcFunction *libcFunction(llvm::StringRef spelling);

} // namespace bailey
