// What the front end tells the passes. LLVM's pointers have no types, so the front end wraps an expression in a call to
// an identity function, or annotates a variable, and the text of a Marker goes along. It is all in the IR, so it
// survives -save-temps.
#pragma once

#include "common/Layout.h"

#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>

namespace bailey {

constexpr llvm::StringLiteral markerFunctionPrefix = "bailey.mark.";

enum class Mark : uint8_t {
    // Around a value.
    LoadForCall, // exact unless the marker has a reason
    LoadForPass,
    Store,
    CopyPiece, // the right side of an assignment in a copying loop
    SwapPiece, // the right side of the middle assignment of a swap

    // Around a pointer.
    StoreMember, // to a member pointer that is about to be stored
    CopySource,  // to an object that is about to be copied
    Send,        // to an object that is about to cross a call by value
    Receive,     // to an object whose bytes are to be trusted
    Relax,
    Lend, // an argument
    LendResult,
    ShowsCaller,      // an argument whose callee asks if its caller is hardened, which a tail call would hide
    BytesSource,      // the source argument of memcpy and its kin
    BytesSourceFirst, // the same for bcopy, whose source comes first
    Bound,            // to an array that is about to be a destination
    MessageIn,        // to a buffer that is read into; relaxed if this file also writes out the type `symbol`
    MessageOut,
    SetJump,
    LongJump,
    ThreadLocal,

    // At the start of a function's body.
    Destructor,
    IgnoredFunction,
    LendConstructed, // after each call to the constructor `symbol`; on a variable too
    LendReturned,    // after each call that returns the class `symbol` in memory; on a variable too
    CopyMembers,     // an implicit copy or move constructor

    // On a variable.
    Global,
    Local,
    Parameter,
    ExportedParameter, // the layout is that of what it points to
    CallbackParameter, // the same, for a function that foreign code can reach only by pointer
};

struct Site {
    std::string function;
    std::string file;
    unsigned line = 0;
    std::string ignoreEntry;
};

struct Marker {
    Mark mark;
    Layout layout = {};
    Site site = {};
    std::string reason = {}; // why the place is relaxed
    std::string symbol = {};

    std::string encode() const;
    static std::optional<Marker> decode(llvm::StringRef text);
};

} // namespace bailey
