// A function that foreign code calls may be handed an object that foreign code has written, and will write again.
#include "passes/FastPath.h"
#include "passes/Support.h"
#include "passes/slots/Slots.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace bailey {
namespace {

// A tail call that may lead back here stays one, or a deep chain of them would use up the stack.
Instruction *beforeTailCall(Instruction *exit) {
    auto *last = dyn_cast_or_null<CallInst>(exit->getPrevNode());
    if (!last || !last->isTailCall() || !isa<ReturnInst>(exit))
        return exit;
    const Function *callee = last->getCalledFunction();
    return !callee || (!callee->isDeclaration() && !callee->doesNotRecurse()) ? last : exit;
}

bool mayUseRecords(Function &function) {
    return any_of(instructions(function), [](const Instruction &instruction) {
        return isa<CallBase>(instruction) && !isa<IntrinsicInst>(instruction);
    });
}

} // namespace

void checkForeignCallers(Function &function, bool addressTaken, Descriptions &descriptions) {
    for (Argument &parameter : function.args()) {
        Attribute note = function.getAttributes().getParamAttr(parameter.getArgNo(), layoutNote);
        std::optional<Marker> marker = note.isValid() ? Marker::decode(note.getValueAsString()) : std::nullopt;
        if (!marker)
            continue;
        function.removeParamAttr(parameter.getArgNo(), layoutNote);
        bool exported = marker->mark == Mark::ExportedParameter;
        if (!exported && !(addressTaken && !parameter.use_empty() && mayUseRecords(function)))
            continue;
        noteRelaxed(*function.getParent(), marker->site, "foreign-caller");
        keepOwnFrame(function);
        auto relaxAt = [&](Instruction *place, StringRef name) {
            FastPath path(place);
            Value *caller = path.CreateIntrinsic(path.getPtrTy(), Intrinsic::returnaddress, {path.getInt32(0)});
            path.callUnlessHardened(name, {caller, &parameter, descriptions.of(marker->layout)});
        };
        if (exported)
            for (Instruction *exit : exitsOf(function))
                relaxAt(beforeTailCall(exit), "__bailey_give_back");
        relaxAt(afterAllocas(function), "__bailey_borrow");
    }
}

} // namespace bailey
