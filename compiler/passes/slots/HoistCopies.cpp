// Replaces the event in each step of a copying loop by one before the loop, which can then be vectorised.
#include "common/Compat.h"
#include "passes/slots/Slots.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>

#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

using namespace llvm;

namespace bailey {
namespace {

const SCEVAddRecExpr *steppingIn(const Loop &loop, Value *pointer, ScalarEvolution &evolution) {
    const auto *steps = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(pointer));
    return steps && steps->getLoop() == &loop && steps->isAffine() ? steps : nullptr;
}

bool hoist(CallInst *piece, const Loop &loop, ScalarEvolution &evolution) {
    const SCEVAddRecExpr *destination = steppingIn(loop, piece->getArgOperand(0), evolution);
    const SCEVAddRecExpr *source = steppingIn(loop, piece->getArgOperand(1), evolution);
    const SCEV *repeats = evolution.getBackedgeTakenCount(&loop);
    if (!destination || !source || isa<SCEVCouldNotCompute>(repeats))
        return false;
    const auto *step = dyn_cast<SCEVConstant>(source->getStepRecurrence(evolution));
    const SCEV *width = evolution.getSCEV(piece->getArgOperand(2));
    if (!step || step != destination->getStepRecurrence(evolution) ||
        (step != width && step != evolution.getNegativeSCEV(width)))
        return false;

    repeats = evolution.getTruncateOrZeroExtend(repeats, width->getType());
    auto lowest = [&](const SCEVAddRecExpr *steps) {
        return step == width ? steps->getStart() : steps->evaluateAtIteration(repeats, evolution);
    };
    const SCEV *operands[] = {lowest(destination), lowest(source),
                              evolution.getAddExpr(evolution.getMulExpr(repeats, width), width)};
    Instruction *place = loop.getLoopPreheader()->getTerminator();
    SCEVExpander expander = compat::expanderFor(evolution);
    if (!all_of(operands, [&](const SCEV *operand) { return expander.isSafeToExpandAt(operand, place); }))
        return false;
    auto values = to_vector(map_range(
        operands, [&](const SCEV *operand) { return expander.expandCodeFor(operand, operand->getType(), place); }));
    IRBuilder<> builder(place);
    emitEvent(builder, Event::CarryPiece, values);
    piece->eraseFromParent();
    return true;
}

} // namespace

bool hoistCopies(Function &function, FunctionAnalysisManager &analyses) {
    bool changed = false;
    for (CallInst *event : eventsIn(function)) {
        if (eventOf(event) != Event::CarryPiece || !isa<ConstantInt>(event->getArgOperand(2)))
            continue;
        const Loop *loop = analyses.getResult<LoopAnalysis>(function).getLoopFor(event->getParent());
        // One block, so that the event happens on every round, and with no other event to keep in order with.
        if (loop && loop->getNumBlocks() == 1 && loop->getLoopPreheader() &&
            count_if(*event->getParent(), [](const Instruction &other) { return isa<CallBase>(other); }) == 1)
            changed |= hoist(event, *loop, analyses.getResult<ScalarEvolutionAnalysis>(function));
    }
    return changed;
}

} // namespace bailey
