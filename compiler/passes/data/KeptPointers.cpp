// Pointers that a local object keeps where their writes cannot be followed one by one: in an iovec, in a span of a
// struct's bytes, or wherever a callee has put them. The data is entrusted to each use of that object.
#include "passes/Support.h"
#include "passes/data/DataBuilder.h"
#include "passes/data/Views.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/DiagnosticInfo.h>

using namespace llvm;

namespace bailey {
namespace {

StoreInst *storeOf(Value *pointer) {
    for (User *user : pointer->users()) {
        if (auto *store = dyn_cast<StoreInst>(user))
            return store;
        if (auto *call = dyn_cast<CallBase>(user); call && markerOf(call))
            return storeOf(call);
    }
    return nullptr;
}

bool isInLoop(const Instruction &place) {
    const BasicBlock *own = place.getParent();
    return any_of(depth_first(own), [&](const BasicBlock *block) { return is_contained(successors(block), own); });
}

// Only the latest extent to pass `place` is remembered.
void entrustToWriters(Instruction &place, ArrayRef<Instruction *> writers, Extent extent, const Marker &marker,
                      Descriptions &descriptions) {
    Function &function = *place.getFunction();
    AllocaInst *start = newLocal(function, wordBytes, Align(wordBytes));
    AllocaInst *size = newLocal(function, wordBytes, Align(wordBytes));
    IRBuilder<> builder(afterAllocas(function));
    builder.CreateStore(ConstantPointerNull::get(builder.getPtrTy()), start);
    builder.CreateStore(builder.getInt64(0), size);
    builder.SetInsertPoint(&place);
    builder.CreateStore(extent.start, start);
    builder.CreateStore(extent.size, size);
    for (Instruction *writer : writers) {
        if (auto *call = dyn_cast<CallBase>(writer))
            writer = &withCleanUp(*call);
        builder.SetInsertPoint(placeBefore(*writer));
        Value *latest = builder.CreateLoad(builder.getPtrTy(), start);
        entrustDuring(*writer, latest, builder.CreateLoad(builder.getInt64Ty(), size), marker.layout, marker.site,
                      descriptions);
    }
}

} // namespace

void refusePointer(Instruction &place, const Site &site, const Twine &fate) {
    std::string message =
        (site.file + ":" + Twine(site.line) + ": BAILEY_CHECKED cannot be honoured: a writable pointer to '" +
         site.ignoreEntry + "' is " + fate +
         ", and writes through it could not be seen; convert it to a pointer to const, or keep a pointer to "
         "the enclosing struct, or wrap it in bailey_data_untracked and call bailey_data_define after each write")
            .str();
    place.getContext().diagnose(DiagnosticInfoUnsupported(*place.getFunction(), message, place.getDebugLoc()));
}

void coverKept(Instruction &place, const Fate &fate, Extent extent, const Marker &marker, Descriptions &descriptions) {
    if (fate.escapes)
        refusePointer(place, marker.site, "kept by what this call makes or changes");
    else if (fate.isBeyondViews && !isFixedAddress(extent.start) && isInLoop(place))
        refusePointer(place, marker.site, "one of several that this call keeps in a loop");
    else
        entrustToWriters(place, fate.writers.getArrayRef(), extent, marker, descriptions);
}

void coverScattered(CallInst *call, const Marker &marker, Descriptions &descriptions) {
    StoreInst *filling = storeOf(call);
    if (!filling)
        return;
    Fate fate = Keeping().afterStoring(*filling);
    if (fate.escapes)
        fate.writers.clear();
    bool isSent = false;
    for (CallBase *each : instructionsOf<CallBase>(*call->getFunction())) {
        if (calleeStartsWith(*each, {"writev", "pwritev", "sendmsg", "sendmmsg", "process_vm_writev"})) {
            isSent = true;
            fate.writers.remove(each);
        } else if (calleeStartsWith(*each, {"readv", "preadv", "recvmsg", "recvmmsg"}) && !each->isMustTailCall()) {
            fate.writers.insert(each);
        }
    }
    if (fate.writers.empty() && isSent)
        return;
    if (fate.writers.empty() || isa<GetElementPtrInst>(filling->getPointerOperand()->stripInBoundsConstantOffsets()))
        refusePointer(*filling, marker.site, "kept in an iovec that is not filled and used by name in one function");
    else
        entrustToWriters(*filling, fate.writers.getArrayRef(),
                         {call->getArgOperand(0), IRBuilder<>(call).getInt64(marker.sizeLimit)}, marker, descriptions);
}

// A span whose type gives its size is only a pointer.
void coverBytes(CallInst *call, const Marker &marker, Descriptions &descriptions) {
    auto &conversion = *cast<CallBase>(call->user_back());
    Fate fate = Keeping().afterReturning(conversion);
    Instruction *place = afterCall(conversion);
    IRBuilder<> builder(place);
    Extent extent{&conversion, builder.getInt64(marker.sizeLimit)};
    if (conversion.getType()->isStructTy())
        extent = {builder.CreateExtractValue(&conversion, 0), builder.CreateExtractValue(&conversion, 1)};
    coverKept(*place, fate, extent, marker, descriptions);
}

} // namespace bailey
