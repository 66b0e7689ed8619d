// Objects that a callee may write with no event, if it turns out to be foreign. Those that a call constructs in place
// have no expression to wrap, so the front end says which calls to look for.
#include "passes/Support.h"
#include "passes/slots/ObjectEvents.h"
#include "passes/slots/Slots.h"

#include <llvm/ADT/StringMap.h>

using namespace llvm;

namespace bailey {
namespace {

// LLVM's type keeps the class's name. Two classes of one name and size are told apart no further, which at worst
// relaxes a few more words of a foreign result.
bool returnsInMemory(const CallBase &call, const Marker &marker) {
    auto *type = dyn_cast_or_null<StructType>(call.getParamStructRetType(0));
    return type && call.getDataLayout().getTypeAllocSize(type) == marker.layout.size &&
           (!type->hasName() || type->getName().contains(marker.symbol));
}

} // namespace

void offerConstructedObjects(Module &module, ArrayRef<Marker> markers, Descriptions &descriptions) {
    StringMap<const Marker *> constructors;
    std::map<std::pair<std::string, Constant *>, const Marker *> results;
    for (const Marker &marker : markers) {
        if (marker.mark == Mark::OfferConstructed)
            constructors[marker.symbol] = &marker;
        else
            results[{marker.symbol, descriptions.of(marker.layout)}] = &marker;
    }
    SmallVector<std::pair<CallBase *, const Marker *>> found;
    for (Function &function : module) {
        for (CallBase *call : markers.empty() ? SmallVector<CallBase *>() : instructionsOf<CallBase>(function)) {
            if (call->arg_empty() || call->isMustTailCall() || !mayBeForeign(*call))
                continue;
            if (const Marker *marker = constructors.lookup(call->getCalledOperand()->getName()))
                found.emplace_back(call, marker);
            for (const auto &[type, marker] : results)
                if (returnsInMemory(*call, *marker))
                    found.emplace_back(call, marker);
        }
    }
    for (auto [call, marker] : found) {
        // What an earlier result left there would make the new one look like damage.
        if (marker->mark == Mark::OfferReturned)
            ObjectEvents(descriptions).forget(call, call->getArgOperand(0), marker->layout);
        offer(afterCall(*call), *call, call->getArgOperand(0), *marker, descriptions);
    }
}

bool mayBeForeign(const CallBase &call) {
    const auto *callee = dyn_cast<Function>(call.getCalledOperand());
    return !call.isInlineAsm() && (!callee || callee->isDeclaration());
}

void offer(Instruction *before, CallBase &call, Value *object, const Marker &marker, Descriptions &descriptions) {
    if (!mayBeForeign(call))
        return;
    IRBuilder<> builder(before);
    Value *callee = call.getCalledOperand();
    bool isShown = marker.mark == Mark::Show;
    emitEvent(builder, isShown ? Event::Show : Event::Offer, {callee, object, descriptions.of(marker.layout)});
    if (!isShown)
        noteRelaxed(*call.getModule(), marker.site, "foreign-call", isa<Function>(callee) ? callee->getName() : "");
}

} // namespace bailey
