#include "passes/Events.h"

#include "common/Compat.h"
#include "passes/Support.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace bailey {
namespace {

constexpr StringLiteral eventPrefix = "bailey.event.";

enum class Effect : uint8_t {
    ReadsRecords,
    Checks, // also reads the slot, so that no store to it is dropped or delayed past the check
    WritesRecords,
    WritesRecordsFromSlots,
    EndsRecords, // claims to write the object, so that LLVM does not merge a dying local with its live copy
    OnData,      // reads the memory at its first operand, whose records are always in the table
};

struct EventInfo {
    StringLiteral runtimeName;
    Effect effect;
    unsigned addressOperands; // one bit each
    int returnedOperand;      // -1 for none
};

// In the order of the enumeration.
constexpr EventInfo eventTable[] = {
    {"__bailey_define", Effect::WritesRecords, 0b1, -1},
    {"__bailey_confirm_store", Effect::WritesRecordsFromSlots, 0b1, -1},
    {"__bailey_check_call", Effect::Checks, 0b1, 1},
    {"__bailey_check_pass", Effect::Checks, 0b1, 1},
    {"__bailey_check_vtable", Effect::Checks, 0b1, 1},
    {"__bailey_check_member", Effect::Checks, 0b1, 1},
    {"__bailey_check_entry_call", Effect::ReadsRecords, 0, 0},
    {"__bailey_check_entry_pass", Effect::ReadsRecords, 0, 0},
    {"__bailey_check_method", Effect::ReadsRecords, 0, 0},
    {"__bailey_check_local_call", Effect::ReadsRecords, 0, 0},
    {"__bailey_check_local_pass", Effect::ReadsRecords, 0, 0},
    {"__bailey_check_local_vtable", Effect::ReadsRecords, 0, 0},
    {"__bailey_check_local_member", Effect::ReadsRecords, 0, 0},
    {"__bailey_send", Effect::WritesRecords, 0, 0},
    {"__bailey_receive", Effect::WritesRecords, 0, 0},
    {"__bailey_hand_over", Effect::WritesRecords, 0, -1},
    {"__bailey_hand_over", Effect::WritesRecords, 0, -1},
    {"__bailey_part", Effect::WritesRecords, 0, -1},
    {"__bailey_turn_into_data", Effect::WritesRecords, 0, -1},
    {"__bailey_stand_in", Effect::ReadsRecords, 0, 0},
    {"__bailey_adopt_word", Effect::WritesRecords, 0b1, -1},
    {"__bailey_adopt_range", Effect::WritesRecordsFromSlots, 0b1, -1},
    {"__bailey_carry_slot", Effect::WritesRecords, 0b11, -1},
    {"__bailey_carry", Effect::WritesRecords, 0b11, -1},
    {"__bailey_carry_piece", Effect::WritesRecords, 0b11, -1},
    {"__bailey_swap", Effect::WritesRecords, 0b11, -1},
    {"__bailey_forget", Effect::EndsRecords, 0b1, -1},
    {"__bailey_relax", Effect::WritesRecordsFromSlots, 0b1, -1},
    {"__bailey_relax_atomic", Effect::WritesRecordsFromSlots, 0b1, -1},
    {"__bailey_offer", Effect::WritesRecordsFromSlots, 0b10, -1},
    {"__bailey_show", Effect::WritesRecords, 0b10, -1},
    {"__bailey_data_check_value", Effect::OnData, 0, 1},
    {"__bailey_data_define_value", Effect::OnData, 0, -1},
    {"__bailey_data_store_value", Effect::OnData, 0, -1},
    {"__bailey_data_forget_value", Effect::OnData, 0, -1},
    {"__bailey_data_check_objects", Effect::OnData, 0, -1},
    {"__bailey_data_check_bytes", Effect::OnData, 0, -1},
    {"__bailey_data_entrust", Effect::OnData, 0, -1},
    {"__bailey_data_define_objects", Effect::OnData, 0, -1},
    {"__bailey_data_begin", Effect::OnData, 0, -1},
    {"__bailey_data_adopt", Effect::OnData, 0, -1},
    {"__bailey_data_allow_zeroes", Effect::OnData, 0, -1},
    {"__bailey_data_notice_clearing", Effect::OnData, 0, -1},
    {"__bailey_data_open", Effect::OnData, 0, -1},
    {"__bailey_data_take_back", Effect::OnData, 0, -1},
    {"__bailey_data_forget_objects", Effect::OnData, 0, -1},
};
static_assert(std::size(eventTable) == static_cast<size_t>(Event::ForgetData) + 1);

const EventInfo &infoOf(Event event) {
    return eventTable[static_cast<size_t>(event)];
}

void describeEffects(Function &function, Event event) {
    Effect effect = infoOf(event).effect;
    bool writes = effect != Effect::ReadsRecords && effect != Effect::Checks;
    MemoryEffects effects = MemoryEffects::inaccessibleMemOnly(writes ? ModRefInfo::ModRef : ModRefInfo::Ref);
    if (effect != Effect::ReadsRecords && effect != Effect::WritesRecords)
        effects |= MemoryEffects::argMemOnly(effect == Effect::EndsRecords ? ModRefInfo::Mod : ModRefInfo::Ref);
    function.setMemoryEffects(effects);
    for (Attribute::AttrKind promise :
         {Attribute::NoUnwind, Attribute::WillReturn, Attribute::NoSync, Attribute::NoFree, Attribute::NoCallback})
        function.addFnAttr(promise);
    for (Argument &parameter : function.args()) {
        if (isAddressOperand(event, parameter.getArgNo()))
            compat::markNotCaptured(function, parameter.getArgNo());
        else if (parameter.getType()->isPointerTy() && (effect != Effect::OnData || parameter.getArgNo() != 0))
            parameter.addAttr(Attribute::ReadNone);
    }
}

} // namespace

CallInst *emitEvent(IRBuilderBase &builder, Event event, ArrayRef<Value *> operands) {
    Module &module = *builder.GetInsertBlock()->getModule();
    std::string name = (eventPrefix + Twine(static_cast<unsigned>(event))).str();
    Function *function = module.getFunction(name);
    if (!function) {
        int returned = infoOf(event).returnedOperand;
        Type *result = returned < 0 ? builder.getVoidTy() : operands[returned]->getType();
        function = Function::Create(typeFor(result, operands), Function::ExternalLinkage, name, module);
        describeEffects(*function, event);
    }
    CallInst *call = builder.CreateCall(function, operands);
    // An event becomes a few instructions, and should not stop its function from being inlined. Inlining removes the
    // events that carry vouchers across a call.
    bool isForCalls = event >= Event::Send && event <= Event::HandBack;
    call->addFnAttr(Attribute::get(module.getContext(), "call-inline-cost", isForCalls ? "0" : "5"));
    return call;
}

bool isEventFunction(const Function &function) {
    return function.isDeclaration() && function.getName().starts_with(eventPrefix);
}

std::optional<Event> eventOf(const Value *value) {
    const auto *call = dyn_cast<CallInst>(value);
    const Function *callee = call ? call->getCalledFunction() : nullptr;
    unsigned number = 0;
    if (!callee || callee->isIntrinsic() || !isEventFunction(*callee) ||
        callee->getName().drop_front(eventPrefix.size()).getAsInteger(10, number))
        return std::nullopt;
    return static_cast<Event>(number);
}

SmallVector<CallInst *> eventsIn(Function &function) {
    SmallVector<CallInst *> events;
    for (Instruction &instruction : instructions(function))
        if (eventOf(&instruction))
            events.push_back(cast<CallInst>(&instruction));
    return events;
}

bool isAddressOperand(Event event, unsigned operand) {
    return (infoOf(event).addressOperands >> operand) & 1;
}

Value *checkedValue(const CallInst *call) {
    int operand = infoOf(*eventOf(call)).returnedOperand;
    return operand < 0 ? nullptr : call->getArgOperand(operand);
}

StringRef runtimeNameOf(Event event) {
    return infoOf(event).runtimeName;
}

CallInst *callRuntime(IRBuilderBase &builder, StringRef name, Type *result, ArrayRef<Value *> arguments,
                      Convention convention) {
    FunctionCallee callee =
        builder.GetInsertBlock()->getModule()->getOrInsertFunction(name, typeFor(result, arguments));
    auto *function = cast<Function>(callee.getCallee());
    // The loader's lazy binding would not keep the registers.
    function->addFnAttr(Attribute::NonLazyBind);
    CallInst *call = builder.CreateCall(callee, arguments);
    call->setDoesNotThrow();
    if (convention == Convention::KeepsRegisters) {
        function->setCallingConv(CallingConv::PreserveMost);
        call->setCallingConv(CallingConv::PreserveMost);
    }
    return call;
}

Constant *Descriptions::global(Constant *contents, Align alignment) {
    GlobalVariable *&variable = made[contents];
    if (!variable) {
        variable = newConstant(module, contents, "bailey.data", alignment);
        variable->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
    }
    return variable;
}

Constant *Descriptions::of(StringRef text) {
    return global(ConstantDataArray::getString(module.getContext(), text), Align(1));
}

Constant *Descriptions::of(const Layout &layout) {
    SmallVector<uint64_t> words{layout.size, layout.runs.size()};
    for (const bailey_run &run : layout.runs)
        words.append({run.offset, run.count, run.stride, run.kind});
    return global(ConstantDataArray::get(module.getContext(), words), Align(wordBytes));
}

} // namespace bailey
