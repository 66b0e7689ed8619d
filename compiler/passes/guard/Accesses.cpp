#include "passes/guard/Accesses.h"

#include "passes/Support.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace bailey::guard {
namespace {

constexpr unsigned fsAddressSpace = 257;

// The word at the FS base is its own address.
Value *flatten(IRBuilderBase &builder, Value *address) {
    unsigned space = address->getType()->getPointerAddressSpace();
    if (space != fsAddressSpace)
        return builder.CreatePointerBitCastOrAddrSpaceCast(address, builder.getPtrTy());
    Value *base = builder.CreateLoad(builder.getPtrTy(), ConstantPointerNull::get(builder.getPtrTy(space)));
    return builder.CreatePtrAdd(base, builder.CreatePtrToInt(address, builder.getInt64Ty()));
}

} // namespace

Access *Collector::add(Instruction &place, Value *address, Value *size, Direction direction, Certainty certainty,
                       Value *lanes) {
    const auto *known = dyn_cast<ConstantInt>(size);
    if (!checks(mode, direction) || (known && known->isZero()))
        return nullptr;
    IRBuilder<> builder(&place);
    size = builder.CreateZExtOrTrunc(size, builder.getInt64Ty());
    // Only the runtime knows the GS base.
    if (address->getType()->getPointerAddressSpace() == gsAddressSpace) {
        askRuntime(place, "__bailey_guard_segment", {builder.CreatePtrToInt(address, builder.getInt64Ty()), size},
                   direction);
        return nullptr;
    }
    accesses.push_back(
        {&place, flatten(builder, address), size, direction, known ? certainty : Certainty::Possible, lanes});
    return &accesses.back();
}

void Collector::addObject(Instruction &place, Value *address, Type *type, Direction direction, Certainty certainty) {
    uint64_t size = type->isSized() ? place.getDataLayout().getTypeStoreSize(type).getFixedValue() : 1;
    add(place, address, ConstantInt::get(Type::getInt64Ty(place.getContext()), size), direction, certainty);
}

void Collector::askRuntime(Instruction &place, StringRef name, ArrayRef<Value *> arguments, Direction direction) {
    if (!checks(mode, direction))
        return;
    IRBuilder<> builder(&place);
    SmallVector<Value *> all(arguments);
    all.append({builder.getInt32(static_cast<unsigned>(direction)), siteFor(place, descriptions)});
    callRuntime(builder, name, builder.getVoidTy(), all);
    runtimeChecks++;
}

void Collector::visit(Instruction &instruction) {
    auto happens = [&](Value *address, Type *type, Direction direction) {
        addObject(instruction, address, type, direction, Certainty::Happens);
    };
    if (auto *load = dyn_cast<LoadInst>(&instruction))
        happens(load->getPointerOperand(), load->getType(), Direction::Read);
    else if (auto *store = dyn_cast<StoreInst>(&instruction))
        happens(store->getPointerOperand(), store->getValueOperand()->getType(), Direction::Write);
    else if (auto *update = dyn_cast<AtomicRMWInst>(&instruction))
        happens(update->getPointerOperand(), update->getType(), Direction::Write);
    else if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(&instruction))
        happens(exchange->getPointerOperand(), exchange->getNewValOperand()->getType(), Direction::Write);
    else if (auto *next = dyn_cast<VAArgInst>(&instruction))
        happens(next->getPointerOperand(), next->getPointerOperand()->getType(), Direction::Write);
    else if (auto *local = dyn_cast<AllocaInst>(&instruction))
        visitLocal(*local);
    else if (auto *call = dyn_cast<CallBase>(&instruction))
        visitCall(*call);
}

void Collector::visitCall(CallBase &call) {
    if (auto *intrinsic = dyn_cast<IntrinsicInst>(&call))
        return collectIntrinsic(*intrinsic, *this);
    if (call.isInlineAsm())
        return collectAssembly(call, *this);
    if (std::optional<Event> event = eventOf(&call))
        return visitEvent(call, *event);
    const auto *callee = dyn_cast<Function>(call.getCalledOperand());
    for (unsigned index = 0; index < call.arg_size(); index++) {
        Value *argument = call.getArgOperand(index);
        if (call.isByValArgument(index))
            addObject(call, argument, call.getParamByValType(index), Direction::Read, Certainty::Possible);
        // The function that fills the result may not be guarded.
        else if (call.paramHasAttr(index, Attribute::StructRet) && !(callee && callee->hasLocalLinkage()))
            addObject(call, argument, call.getParamStructRetType(index), Direction::Write, Certainty::Possible);
    }
    collectLibcCall(call, *this);
}

// Inline code may write a record before the store that it is for, so the store is checked first. Otherwise a domain's
// rollback could leave the record behind.
void Collector::visitEvent(CallBase &call, Event event) {
    Value *size = ConstantInt::get(Type::getInt64Ty(call.getContext()), wordBytes);
    if (event == Event::Forget || (event > Event::CheckValue && event < Event::CheckData))
        size = call.getArgOperand(call.arg_size() - 1);
    else if (event != Event::Define && event != Event::CarrySlot)
        return;
    if (!forDomains || !isa<ConstantInt>(size))
        return;
    if (Access *access = add(call, call.getArgOperand(0), size, Direction::Write, Certainty::Possible))
        access->isOnlyForDomains = true;
}

// Pushes, spills and stores to locals are not checked, so the stack pointer must not jump into protected memory.
void Collector::visitLocal(AllocaInst &local) {
    if (local.isStaticAlloca())
        return;
    IRBuilder<> builder(&local);
    uint64_t element = local.getDataLayout().getTypeAllocSize(local.getAllocatedType());
    Value *size = builder.CreateMul(builder.CreateZExtOrTrunc(local.getArraySize(), builder.getInt64Ty()),
                                    builder.getInt64(element));
    Value *top = builder.CreatePtrAdd(builder.CreateStackSave(), builder.CreateNeg(size));
    add(local, top, builder.getInt64(1), Direction::Write, Certainty::Possible);
}

// Inlined code is named by the line that called it, which is in the function that the report names.
Constant *siteFor(const Instruction &instruction, Descriptions &descriptions) {
    Site site = siteOf(originalOf(*instruction.getFunction()));
    const DILocation *location = instruction.getDebugLoc();
    while (location && location->getInlinedAt())
        location = location->getInlinedAt();
    if (location && location->getLine()) {
        site.file = location->getFilename();
        site.line = location->getLine();
    }
    return descriptions.of(site);
}

// A callee can also damage a pointer that was saved on the stack after its check.
bool endsChecks(const Instruction &instruction) {
    const auto *call = dyn_cast<CallBase>(&instruction);
    if (!call || isa<IntrinsicInst>(call) || eventOf(call))
        return false;
    if (const auto *assembly = dyn_cast<InlineAsm>(call->getCalledOperand()))
        return StringRef(assembly->getAsmString()).contains_insensitive("call");
    return !call->onlyReadsMemory();
}

} // namespace bailey::guard
