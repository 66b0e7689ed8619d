// Events are calls to `bailey.*` functions. They exist between the first pass and the last, and say enough about
// their effects that the optimiser can work around them.
#pragma once

#include "common/Marker.h"

#include <llvm/IR/IRBuilder.h>

#include <map>

namespace bailey {

constexpr unsigned gsAddressSpace = 256;

enum class Event : uint8_t {
    Define,       // (slot, voucher)
    ConfirmStore, // (slot)
    CheckCall,    // (slot, value, site) -> value
    CheckPass,    // the same -> voucher
    CheckVtable,
    CheckMember, // (slot, function, adjustment, site) -> voucher
    EntryCall,   // (value, site) -> value
    EntryPass,   // the same -> voucher
    CheckMethod, // (method, vtable, site) -> method
    LocalCall,   // (value, record or voucher, site) -> value
    LocalPass,   // the same -> voucher
    LocalVtable,
    LocalMember,  // (function, changed, site) -> voucher
    Send,         // (value, voucher, position) -> value
    Receive,      // (value, position) -> voucher
    HandOver,     // (callee, value, voucher, position, site)
    HandBack,     // (number of the function that returns it, value, voucher, position, site)
    Part,         // (value, voucher, site)
    TurnIntoData, // the same
    StandIn,      // (callee) -> callee
    AdoptWord,    // (slot, value)
    AdoptRange,   // (start, size)
    CarrySlot,    // (destination, source, value, site)
    Carry,        // (destination, source, size)
    CarryPiece,
    Swap,
    Forget, // (start, size)
    Relax,  // (object, layout)
    RelaxAtomic,
    Offer, // (callee, object, layout)
    Show,

    // Checked data. A null address stands for none, and a null layout for every byte.
    CheckValue,  // (slot, value, bits, size, site) -> value, all numbers of one word
    DefineValue, // (slot, value, bits, size), for a new object
    StoreValue,  // the same for one that may be entrusted
    ForgetValue,
    CheckData,  // (start, size, layout, site)
    CheckBytes, // the same, where no byte may be left unset
    EntrustData,
    DefineData, // (start, size, layout)
    BeginData,
    AdoptData,
    AllowZeroes,
    NoticeClearing,
    OpenData,
    TakeBackData,
    ForgetData,
};

// Every operand and result is a pointer, except sizes and the values of data.
llvm::CallInst *emitEvent(llvm::IRBuilderBase &builder, Event event, llvm::ArrayRef<llvm::Value *> operands);
std::optional<Event> eventOf(const llvm::Value *value);
llvm::SmallVector<llvm::CallInst *> eventsIn(llvm::Function &function);
bool isEventFunction(const llvm::Function &function);

inline bool isOnValue(Event event) {
    return event >= Event::CheckValue && event <= Event::ForgetValue;
}

// Whether the event's first operand is a callee, which is only asked whether it is hardened.
inline bool asksOfCallee(std::optional<Event> event) {
    return event == Event::Offer || event == Event::Show || event == Event::HandOver;
}

// Whether the operand is the address of memory whose records the event uses.
bool isAddressOperand(Event event, unsigned operand);
// For an event with a result: the operand that it returns when all is well.
llvm::Value *checkedValue(const llvm::CallInst *call);
// The function of libbailey that does the event's whole job.
llvm::StringRef runtimeNameOf(Event event);

enum class Convention : uint8_t { Ordinary, KeepsRegisters };
llvm::CallInst *callRuntime(llvm::IRBuilderBase &builder, llvm::StringRef name, llvm::Type *result,
                            llvm::ArrayRef<llvm::Value *> arguments, Convention convention = Convention::Ordinary);

// A call to the runtime that keeps the registers. It writes none of the program's memory.
inline bool isSlowPath(const llvm::CallBase *call) {
    return call->getCallingConv() == llvm::CallingConv::PreserveMost &&
           call->getCalledOperand()->getName().starts_with("__bailey_");
}

// The read-only data that events and the runtime refer to, made once for each module.
class Descriptions {
public:
    explicit Descriptions(llvm::Module &module) : module(module) {}
    llvm::Constant *of(const Site &site); // in Sites.cpp
    llvm::Constant *of(const Layout &layout);
    llvm::Constant *of(llvm::StringRef text);

private:
    llvm::Constant *global(llvm::Constant *contents, llvm::Align alignment);

    llvm::Module &module;
    std::map<llvm::Constant *, llvm::GlobalVariable *> made;
    // By their strings and items.
    std::map<std::pair<std::string, std::vector<std::pair<unsigned, llvm::Constant *>>>, llvm::GlobalVariable *> sites;
};

} // namespace bailey
