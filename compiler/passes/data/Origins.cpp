#include "passes/data/Origins.h"

#include "passes/LocalUses.h"
#include "passes/data/DataBuilder.h"

#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace bailey {
namespace {

// The loads and stores of a local, unless something else can see it. Clang reaches a union's member by a null step.
bool collectAccesses(Value *variable, SmallVectorImpl<Instruction *> &accesses) {
    return all_of(variable->uses(), [&](const Use &use) {
        auto *user = cast<Instruction>(use.getUser());
        if (const auto *step = dyn_cast<GetElementPtrInst>(user))
            return step->hasAllZeroIndices() && collectAccesses(user, accesses);
        if (const auto *intrinsic = dyn_cast<IntrinsicInst>(user))
            return intrinsic->isAssumeLikeIntrinsic() && intrinsic->getType()->isVoidTy();
        accesses.push_back(user);
        return isa<LoadInst>(user) ? user->getType()->isPointerTy() : isa<StoreInst>(user) && use.getOperandNo() == 1;
    });
}

SmallVector<Instruction *> accessesOf(AllocaInst *variable) {
    SmallVector<Instruction *> accesses;
    return collectAccesses(variable, accesses) ? accesses : SmallVector<Instruction *>();
}

// A local pointer or reference, or the transparent union that glibc's socket functions take.
AllocaInst *variableStoredTo(const Use &use) {
    auto *store = dyn_cast<StoreInst>(use.getUser());
    auto *variable =
        store && use.getOperandNo() == 0 ? dyn_cast<AllocaInst>(store->getOperand(1)->stripPointerCasts()) : nullptr;
    bool isOneWord = variable && fixedSizeOf(*variable) == wordBytes;
    return isOneWord && !accessesOf(variable).empty() ? variable : nullptr;
}

bool yieldsItsOperand(const User *user) {
    const auto *intrinsic = dyn_cast<IntrinsicInst>(user);
    return isa<GetElementPtrInst>(user) ||
           (intrinsic && is_contained({Intrinsic::ptr_annotation, Intrinsic::launder_invariant_group,
                                       Intrinsic::strip_invariant_group, Intrinsic::ptrmask},
                                      intrinsic->getIntrinsicID()));
}

Extent noExtent(LLVMContext &context) {
    return {ConstantPointerNull::get(PointerType::get(context, 0)), ConstantInt::get(Type::getInt64Ty(context), 0)};
}

Extent either(IRBuilderBase &builder, Value *condition, Extent first, Extent second) {
    return {builder.CreateSelect(condition, first.start, second.start),
            builder.CreateSelect(condition, first.size, second.size)};
}

} // namespace

bool isProgramCall(const CallBase &call) {
    const auto *intrinsic = dyn_cast<IntrinsicInst>(&call);
    if (intrinsic && (intrinsic->isAssumeLikeIntrinsic() || intrinsic->getIntrinsicID() == Intrinsic::prefetch))
        return false;
    return !eventOf(&call) && !call.getCalledOperand()->getName().starts_with("__bailey_");
}

Origins::Origins(const MarkerCalls &places) {
    for (const auto &[call, marker] : places)
        markers[call] = &marker;
    for (const auto &[call, marker] : places)
        if (marker.mark == Mark::CheckedPlace)
            reach(call, {&marker, true, true});
    while (!pending.empty()) {
        Value *pointer = pending.pop_back_val();
        for (const Use &use : pointer->uses())
            follow(use, origins.lookup(pointer));
    }
}

void Origins::reach(Value *pointer, Origin origin) {
    auto [entry, isNew] = origins.insert({pointer, origin});
    Origin &known = entry->second;
    if (isNew || origin.isWritable > known.isWritable || origin.isCertain > known.isCertain)
        pending.push_back(pointer);
    known.isWritable |= origin.isWritable;
    known.isCertain |= origin.isCertain;
}

bool Origins::isFollowed(const Use &use) const {
    const User *user = use.getUser();
    return markers.contains(user) || yieldsItsOperand(user) || isa<PHINode, SelectInst>(user) || variableStoredTo(use);
}

void Origins::follow(const Use &use, Origin origin) {
    User *user = use.getUser();
    auto *call = dyn_cast<CallBase>(user);
    if (const Marker *marker = markers.lookup(user)) {
        if (marker->mark == Mark::ReadOnly)
            reach(user, {origin.place, false, origin.isCertain});
        else if (marker->mark == Mark::CheckedPart)
            reach(user, {marker, origin.isWritable, origin.isCertain});
    } else if (AllocaInst *variable = variableStoredTo(use)) {
        for (Instruction *reader : accessesOf(variable))
            if (isa<LoadInst>(reader))
                reach(reader, origin);
    } else if (isFollowed(use)) {
        reach(user, origin);
    } else if (call && isProgramCall(*call) && call->getType() == use->getType() && !call->returnDoesNotAlias() &&
               !call->isMustTailCall()) {
        // As strchr and operator[] do.
        reach(call, {origin.place, true, false});
    }
}

Value *Origins::roomAt(IRBuilderBase &builder, Value *pointer) {
    Extent extent = extentOf(pointer);
    const DataLayout &layout = builder.GetInsertBlock()->getDataLayout();
    APInt fixed(64, 0);
    const auto *size = dyn_cast<ConstantInt>(extent.size);
    if (size && pointer->stripAndAccumulateConstantOffsets(layout, fixed, true) == extent.start)
        return builder.getInt(size->getValue().usub_sat(fixed));
    Value *offset = builder.CreateSub(builder.CreatePtrToInt(pointer, builder.getInt64Ty()),
                                      builder.CreatePtrToInt(extent.start, builder.getInt64Ty()));
    return builder.CreateBinaryIntrinsic(Intrinsic::usub_sat, extent.size, offset);
}

Extent Origins::extentOf(Value *pointer) {
    if (!origins.count(pointer))
        return noExtent(pointer->getContext());
    if (auto found = extents.find(pointer); found != extents.end())
        return found->second;
    auto *instruction = cast<Instruction>(pointer);
    Extent extent{};
    if (const Marker *marker = markers.lookup(pointer)) {
        extent = extentOfMarker(cast<CallInst>(pointer), *marker);
    } else if (yieldsItsOperand(instruction)) {
        extent = extentOf(instruction->getOperand(0));
    } else if (auto *choice = dyn_cast<PHINode>(pointer)) {
        extent = extentOfChoice(choice);
    } else if (auto *selection = dyn_cast<SelectInst>(pointer)) {
        IRBuilder<> builder(selection);
        extent = either(builder, selection->getCondition(), extentOf(selection->getTrueValue()),
                        extentOf(selection->getFalseValue()));
    } else if (auto *load = dyn_cast<LoadInst>(pointer)) {
        Extent kept = keptBeside(cast<AllocaInst>(load->getPointerOperand()->stripPointerCasts()));
        IRBuilder<> builder(load);
        extent = {builder.CreateLoad(builder.getPtrTy(), kept.start),
                  builder.CreateLoad(builder.getInt64Ty(), kept.size)};
    } else {
        extent = extentOfResult(cast<CallBase>(pointer));
    }
    return extents[pointer] = extent;
}

Extent Origins::extentOfMarker(CallInst *call, const Marker &marker) {
    Value *operand = call->getArgOperand(0);
    if (marker.mark == Mark::ReadOnly)
        return extentOf(operand);
    IRBuilder<> builder(call->getNextNode());
    Extent own{call, builder.getInt64(marker.layout.size)};
    if (marker.mark == Mark::CheckedPlace)
        return own;
    // The struct around a bit-field may be a base, which is smaller than its type.
    Value *fits =
        builder.CreateICmpUGE(roomAt(builder, operand), marker.layout.empty() ? own.size : builder.getInt64(1));
    return fits == builder.getTrue() ? own : either(builder, fits, own, noExtent(call->getContext()));
}

Extent Origins::extentOfResult(CallBase *call) {
    Extent extent = noExtent(call->getContext());
    IRBuilder<> builder(placeAfter(*call));
    for (Value *argument : call->args()) {
        if (!origins.count(argument))
            continue;
        Extent candidate = extentOf(argument);
        // The end of an array is a place to step back from.
        Value *offset = builder.CreatePtrDiff(builder.getInt8Ty(), call, candidate.start);
        extent = either(builder, builder.CreateICmpULE(offset, candidate.size), candidate, extent);
    }
    return extent;
}

Extent Origins::extentOfChoice(PHINode *choice) {
    IRBuilder<> builder(choice);
    PHINode *start = builder.CreatePHI(builder.getPtrTy(), 2);
    PHINode *size = builder.CreatePHI(builder.getInt64Ty(), 2);
    extents[choice] = {start, size};
    // First, since finding an extent may split an edge.
    for (Value *incoming : to_vector(choice->operand_values()))
        extentOf(incoming);
    for (const Use &incoming : choice->incoming_values()) {
        start->addIncoming(extentOf(incoming).start, choice->getIncomingBlock(incoming));
        size->addIncoming(extentOf(incoming).size, choice->getIncomingBlock(incoming));
    }
    return {start, size};
}

// Keeps a pointer variable's extent in two more variables, which are stored whenever it is.
Extent Origins::keptBeside(AllocaInst *variable) {
    if (auto found = variables.find(variable); found != variables.end())
        return found->second;
    IRBuilder<> builder(variable);
    Extent kept{builder.CreateAlloca(builder.getPtrTy()), builder.CreateAlloca(builder.getInt64Ty())};
    variables[variable] = kept;
    for (Instruction *user : accessesOf(variable)) {
        if (auto *store = dyn_cast<StoreInst>(user)) {
            Extent extent = extentOf(store->getValueOperand());
            builder.SetInsertPoint(store);
            builder.CreateStore(extent.start, kept.start);
            builder.CreateStore(extent.size, kept.size);
        }
    }
    return kept;
}

} // namespace bailey
