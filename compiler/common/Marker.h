// What the front end tells the passes. LLVM's pointers have no types, so the front end wraps an expression in a call to
// an identity function, or annotates a variable, and the text of a Marker goes along. It is all in the IR, so it
// survives -save-temps.
#pragma once

#include "common/Layout.h"

#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>
#include <vector>

namespace bailey {

constexpr llvm::StringLiteral markerFunctionPrefix = "bailey.mark.";
// Starts a line whose rest is an encoded Marker, in hexadecimal.
constexpr llvm::StringLiteral unitNotePrefix = "# bailey.note ";

enum class Mark : uint8_t {
    // Around a value. A function pointer that is loaded or arrives has a voucher: see passes/slots/Vouchers.h.
    LoadForCall, // compared with its record, unless the marker has a reason to relax it
    LoadForPass,
    Arrival, // the result of a call, or a variable argument
    Store,
    Assign,       // a store that another thread could race with
    StoreRelaxed, // a store that no later read will compare with its record
    Argument,
    Result,
    AsData,     // before a cast to a number or a data pointer
    LibcCallee, // whose type fits a libc function that moves records or jumps
    AdoptWord,  // the right side of an assignment at a computed offset
    AdoptIfCode,
    CopyPiece,  // the right side of an assignment in a copying loop
    StackPiece, // the same in any other loop that only copies; it counts if the file switches stacks
    SwapPiece,  // the right side of the middle assignment of a swap

    // Around a pointer.
    StoreMember, // to a member pointer that is about to be stored
    CallMember,  // to one that is about to be called
    CopySource,  // to an object that is about to be copied
    Send,        // to an object that is about to be passed by value
    SendBack,    // to one that is about to be returned in registers
    SendInPlace, // to a temporary that is about to be the value of an assignment
    Part,        // to an object that is about to be copied to a relaxed place
    Receive,     // to an object that has been sent, or is a constant
    Relax,
    Offer, // an argument
    OfferResult,
    Show,             // an argument that the callee is not to write through, or has no type for
    ShowsCaller,      // an argument whose callee asks if its caller is hardened, which a tail call would hide
    BytesSource,      // the source argument of memcpy and its kin
    BytesSourceFirst, // the same for bcopy, whose source comes first
    PieceSource,      // to part of an object, which is about to be loaded or copied as a number or a vector
    Adopted,          // an argument of a call that writes through it, whose other arguments say how much
    Bound,            // to an array that is about to be a destination
    MessageIn,        // to a buffer that is read into; relaxed if the program also writes out the type `symbol`
    MessageOut,
    SetJump,
    LongJump,
    ThreadLocal,

    // At the start of a function's body.
    Destructor,
    IgnoredFunction,
    TrustedWriter,
    UncheckedReturn,
    WordFilled,       // `symbol` has a line for each fact; on a variable too
    OfferConstructed, // after each call to the constructor `symbol`; on a variable too
    OfferReturned,    // after each call that returns the struct `symbol` in memory; on a variable too
    CopyMembers,      // an implicit copy or move constructor

    // In a comment in the module's assembly, after unitNotePrefix, with names in the site.
    FunctionNames, // of the function `symbol`
    MatchedNames,  // that an ignore list matched

    // On a variable.
    Global,
    Local,
    UnsetLocal, // has no initialiser
    Parameter,
    ExportedParameter, // the layout is that of what it points to
    CallbackParameter, // the same, for a function that foreign code can reach only by pointer

    // The rest are for checked data. Their layouts are of data, and their sites hold its name.
    DataThreadLocal,

    // Around a pointer that accesses will go through.
    CheckedPlace, // to annotated data; or, with runs in the layout, to the struct around an annotated bit-field
    CheckedPart, // the same for a member, which counts only if it lies within the annotated data that it was taken from
    ReadOnly,    // to checked data, once it has become a pointer to const

    // Around a pointer to objects that hold checked data.
    CheckObjects,
    DefineObjects,
    BeginObjects, // that have no initialiser
    Assigned,     // defines them after the assignment that follows
    Indexed,      // an array of them, whose size the layout has
    Made,         // the result of a new that initialises them, whose argument may say how many there are
    Allocated,    // the same for a new or a call that does not
    Reallocated,
    Reused,     // the result of any other call that is told their size
    Recycled,   // or that is not
    Shared,     // the result of a call that maps shared memory
    Scattered,  // stored in an iovec
    AsBytes,    // unlike the others, goes around the callee: std::as_writable_bytes
    CopiedFrom, // an argument of a call, whose other arguments say how much is touched
    CopiedTo,
    Zeroed, // counts past the limit if the size is a whole number of objects
    ReadInto,
    Lent,       // the same for a function whose effect is not known
    CheckBytes, // the first argument of bailey_data_check

    // At the start of a function's body.
    UnderConstruction, // on a variable too
    Constructed,
    Destroyed,
    Thrown, // unlike the others, goes before the operand of a throw

    // On a variable.
    DataGlobal,
    DataGlobalSetLater, // by an initialiser that runs
    DataInLiterals,     // its initialiser has unnamed objects with checked data
    DataParameter,
    DataLocal,
    DataLocalUnseen, // nothing can be put after its initialiser
};

inline bool isForData(Mark mark) {
    return mark >= Mark::DataThreadLocal;
}

// What an ignore list entry must match to relax a check. runtime/abi/hardened.h has the form.
struct Name {
    std::string text;
    Layout slots = {}; // those of the object that it counts for; empty if all
    bool isOfDestination = false;
};
using Names = std::vector<Name>;

struct Site {
    std::string function;
    std::string file;
    unsigned line = 0;
    std::string ignoreEntry;
    Names names = {};
    std::vector<int32_t> methods = {}; // see BAILEY_ITEM_METHOD; a marker has none

    Site withoutNames() const { return {function, file, line, ignoreEntry}; }
    // For the check of one slot of the object.
    Site forSlotAt(uint64_t offset) const;
};

struct Marker {
    Mark mark;
    Layout layout = {};
    Site site = {};
    std::string reason = {}; // why the place is relaxed
    std::string symbol = {};
    unsigned sizeArguments = 0; // a bit for each argument of the call that is a factor of a size in bytes...
    uint64_t sizeLimit = 0;     // ...and the most that counts; with no such arguments, the size itself
    unsigned argument = 0;      // which argument or parameter a value crosses a call as, from 1; 0 if unknown

    std::string encode() const;
    static std::optional<Marker> decode(llvm::StringRef text);
};

} // namespace bailey
