#include "passes/data/Origins.h"

#include "passes/LocalUses.h"
#include "passes/Support.h"
#include "passes/data/DataBuilder.h"
#include "passes/data/Views.h"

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

// The end of an array is a place to step back from.
Value *isWithin(IRBuilderBase &builder, Value *pointer, Extent extent) {
    return builder.CreateICmpULE(builder.CreatePtrDiff(builder.getInt8Ty(), pointer, extent.start), extent.size);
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

Origins::Origins(const MarkerCalls &places, Keeping &keeping) : keeping(keeping) {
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
    } else if (call && isProgramCall(*call)) {
        if (followCall(*call, origin))
            sources.insert(&use);
    } else if (auto *store = dyn_cast<StoreInst>(user); store && use.getOperandNo() == 0 && !origin.isCertain) {
        if (fillView(viewAt(store->getPointerOperand()), origin.place))
            sources.insert(&use);
    }
}

// Returns whether the call may put the address in a view.
bool Origins::followCall(CallBase &call, Origin origin) {
    // As strchr and operator[] do.
    if (call.getType()->isPointerTy() && !call.returnDoesNotAlias() && !call.isMustTailCall())
        reach(&call, {origin.place, true, false});
    if (isa<IntrinsicInst>(call))
        return false;
    bool fills = false;
    for (Value *argument : call.args())
        // C's functions give a writable pointer for a constant one.
        if (AllocaInst *view = viewAt(argument); view && (origin.isWritable || view->getAllocatedType()->isPointerTy()))
            fills |= fillView(view, origin.place);
    if (origin.isWritable && call.getType()->isStructTy())
        for (StoreInst *store : storesOfResult(call))
            fills |= fillView(viewAt(store->getPointerOperand()), origin.place);
    return fills;
}

// Any pointer in the view may now be one to checked data. Its value will tell.
bool Origins::fillView(AllocaInst *view, const Marker *place) {
    if (!view || !accessesOf(view).empty() || !views.insert(view).second)
        return view;
    Origin origin{place, true, false};
    for (Use *use : usesOfView(*view, keeping)) {
        auto *user = cast<Instruction>(use->getUser());
        auto *call = dyn_cast<CallBase>(user);
        if (isa<LoadInst>(user) && user->getType()->isPointerTy() && !user->hasMetadata(ownLoad)) {
            fromViews.insert(user);
            reach(user, origin);
        } else if (auto *copy = dyn_cast<MemTransferInst>(user)) {
            fillView(viewAt(copy->getRawDest()), place);
        } else if (call && isProgramCall(*call) && !isa<IntrinsicInst>(call)) {
            IRBuilder<> builder(placeBefore(*call));
            for (uint64_t offset : pointersIn(*view)) {
                LoadInst *load =
                    builder.CreateAlignedLoad(builder.getPtrTy(), offsetBy(builder, view, offset), Align(1));
                load->setMetadata(ownLoad, MDNode::get(load->getContext(), {}));
                // The call may be the one that fills it.
                Value *pointer = builder.CreateFreeze(load);
                fromViews.insert(pointer);
                origins.insert({pointer, origin});
                given[call].push_back(pointer);
            }
            followCall(*call, origin);
        }
    }
    return true;
}

Extent Origins::extentInView(Instruction *pointer) {
    if (keptSources.empty()) {
        Function &function = *pointer->getFunction();
        IRBuilder<> entry(&*function.getEntryBlock().begin());
        for (size_t index = 0; index < sources.size(); index++)
            keptSources.push_back({entry.CreateAlloca(entry.getPtrTy()), entry.CreateAlloca(entry.getInt64Ty())});
        auto keep = [](Instruction *place, Extent extent, Extent kept) {
            IRBuilder<> builder(place);
            builder.CreateStore(extent.start, kept.start);
            builder.CreateStore(extent.size, kept.size);
        };
        for (auto [source, kept] : zip(sources, keptSources)) {
            keep(afterAllocas(function), noExtent(pointer->getContext()), kept);
            keep(cast<Instruction>(source->getUser()), extentOf(source->get()), kept);
        }
        if (auto found = extents.find(pointer); found != extents.end())
            return found->second;
    }
    IRBuilder<> builder(pointer->getNextNode());
    Extent extent = noExtent(pointer->getContext());
    // The end of one array may be the start of the next.
    for (bool mayBeAtEnd : {true, false}) {
        for (Extent kept : keptSources) {
            Extent candidate{builder.CreateLoad(builder.getPtrTy(), kept.start),
                             builder.CreateLoad(builder.getInt64Ty(), kept.size)};
            Value *offset = builder.CreatePtrDiff(builder.getInt8Ty(), pointer, candidate.start);
            extent = either(
                builder, builder.CreateICmp(mayBeAtEnd ? CmpInst::ICMP_EQ : CmpInst::ICMP_ULT, offset, candidate.size),
                candidate, extent);
        }
    }
    return extent;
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

void Origins::standIn(Value *replacement, Value *pointer) {
    if (!origins.count(pointer))
        return;
    Extent extent = extentOf(pointer);
    extents[replacement] = extent;
    origins.insert({replacement, origins.lookup(pointer)});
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
    } else if (fromViews.contains(pointer)) {
        extent = extentInView(instruction);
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
    SmallVector<Value *> arguments(call->args());
    append_range(arguments, given.lookup(call));
    for (Value *argument : arguments) {
        if (!origins.count(argument))
            continue;
        Extent candidate = extentOf(argument);
        extent = either(builder, isWithin(builder, call, candidate), candidate, extent);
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
