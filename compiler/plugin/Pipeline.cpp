// Adds Bailey's passes to Clang's pipeline: one at the start, one among the optimiser's clean-ups, and one at the end.
#include "common/Compat.h"
#include "common/Options.h"
#include "passes/FastPath.h"
#include "passes/LeaveOut.h"
#include "passes/Sites.h"
#include "passes/Support.h"
#include "passes/guard/Guard.h"
#include "passes/private/Private.h"
#include "passes/slots/Slots.h"
#include "passes/stack/Stack.h"
#include "passes/unit/Unit.h"

#include <llvm/Passes/PassBuilder.h>

#include <abi/private.h>

using namespace llvm;

namespace bailey {
namespace {

// IR can come back to the compiler, after -emit-llvm or -save-temps, and must not be hardened twice.
constexpr StringLiteral markedFlag = "bailey.marked";
constexpr StringLiteral loweredFlag = "bailey.lowered";

bool hasBody(const Function &function) {
    return !function.isDeclaration() && !function.hasFnAttribute(Attribute::Naked);
}

// IR from elsewhere has no markers, so its stores would leave no records. It stays foreign.
bool cameFromFrontEnd(const Module &module) {
    return any_of(module, [](const Function &function) { return function.hasFnAttribute(returnsAttribute); }) ||
           all_of(module, [](const Function &function) { return function.isDeclaration(); });
}

bool simplify(Function &function) {
    if (eventsIn(function).empty())
        return false;
    bool changed = foldEvents(function);
    changed |= mergeChecks(function);
    if (!promoteLocalRecords(function))
        return changed;
    foldEvents(function);
    return true;
}

void dropEventsLeftOut(Function &function) {
    if (!leavesOut(function, Part::Checks))
        return;
    for (CallBase *call : instructionsOf<CallBase>(function)) {
        std::optional<Event> event = eventOf(call);
        bool isCheck =
            (event >= Event::CheckCall && event <= Event::TurnIntoData) || isCallTo(call, "__bailey_jump_buffer_check");
        if (isCheck || (leavesOut(function, Part::Upkeep) && (event || isCallTo(call, "__bailey_jump_buffer_set"))))
            replaceAndErase(*call, event ? checkedValue(cast<CallInst>(call)) : nullptr);
    }
}

struct MarkersToEventsPass : PassInfoMixin<MarkersToEventsPass> {
    static bool isRequired() { return true; }

    static PreservedAnalyses run(Module &module, ModuleAnalysisManager & /*analyses*/) {
        if (confine::takeLabels(module)) {
            confine::keepLoopsWhole(module);
            return PreservedAnalyses::none();
        }
        if (module.getModuleFlag(markedFlag) || !cameFromFrontEnd(module))
            return PreservedAnalyses::all();
        module.addModuleFlag(Module::Max, markedFlag, 1);
        Descriptions descriptions(module);
        takeUnitNotes(module);
        guard::takeRequest(module);
        guard::warnOfAssembly(module);
        refuseGsBaseChanges(module);
        std::vector<Marker> constructions;
        markersToEvents(module, descriptions, constructions);
        annotationsToEvents(module, descriptions, constructions);
        offerConstructedObjects(module, constructions, descriptions);
        guard::redirectLibcAddresses(module);
        for (Function &function : module) {
            if (hasBody(function)) {
                addUnmarkedEvents(function, descriptions);
                dropEventsLeftOut(function);
                simplify(function);
            }
        }
        return PreservedAnalyses::none();
    }
};

struct SimplifyEventsPass : PassInfoMixin<SimplifyEventsPass> {
    static PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) {
        if (eventsIn(function).empty())
            return PreservedAnalyses::all();
        bool hoisted = hoistCopies(function, analyses);
        if (!simplify(function) && !hoisted)
            return PreservedAnalyses::all();
        PreservedAnalyses preserved;
        preserved.preserveSet<CFGAnalyses>();
        return preserved;
    }
};

void protect(Function &function, bool addressTaken, bool exactReturns, const HarmlessFunctions &harmless,
             Descriptions &descriptions, Counts &counts) {
    checkForeignCallers(function, addressTaken && !leavesOut(function, Part::Upkeep), descriptions);
    std::optional<Canary> canary;
    if (leavesOut(function, Part::Canaries))
        noteUnprotected(*function.getParent(), siteOf(function), "parts-left-out");
    else if (exactReturns)
        canary = protectFrame(function, descriptions);
    else
        counts.splitFrames += splitStack(function, descriptions);
    joinCarriesToCopies(function);
    // Before lowering, whose own stores go to hidden memory.
    Writes writes = exactReturns ? writesThatMayReachReturn(function, harmless) : Writes();
    lowerEvents(function, counts);
    if (exactReturns && !leavesOut(function, Part::Returns))
        counts.checkedReturns += checkReturns(function, writes, canary, descriptions);
    keepLeaf(function);
    // The function now touches memory that link-time optimisation was told it does not.
    function.removeFnAttr(Attribute::Memory);
    function.removeFnAttr(Attribute::Speculatable);
    // The runtime tells hardened code from foreign by the unwind table.
    if (!function.hasUWTable())
        function.setUWTableKind(UWTableKind::Sync);
}

// Unoptimised builds run no pass that would remove these.
void removeLeftovers(Module &module) {
    for (Function &function : make_early_inc_range(module)) {
        dropNames(function);
        if (isEventFunction(function))
            function.eraseFromParent();
    }
    removeUnusedDescriptions(module);
}

// For -fbailey-trusted, so that `bailey verify` can tell its code from that of a file which missed both flags.
void placeTrustedCode(Module &module) {
    if (none_of(module, [](const Function &function) { return function.hasFnAttribute("bailey-trusted-file"); }))
        return;
    for (Function &function : module)
        if (!function.isDeclarationForLinker() && (!function.hasSection() || function.getSection() == ".text.startup"))
            function.setSection(BAILEY_TRUSTED_SECTION);
}

struct LowerEventsPass : PassInfoMixin<LowerEventsPass> {
    static bool isRequired() { return true; }

    static PreservedAnalyses run(Module &module, ModuleAnalysisManager & /*analyses*/) {
        if (confine::lower(module))
            return PreservedAnalyses::none();
        if (!module.getModuleFlag(markedFlag) || module.getModuleFlag(loweredFlag))
            return PreservedAnalyses::all();
        module.addModuleFlag(Module::Max, loweredFlag, 1);
        Descriptions descriptions(module);
        Counts counts;
        bool exactReturns =
            wantsExactReturns || guard::modeOf(module) != guard::Mode::None || any_of(module, hasExactReturns);
        for (Function &function : module)
            if (hasBody(function))
                simplify(function);
        guard::defineLibcThunks(module, descriptions);
        AddressTaken addressTaken = findAddressTaken(module);
        separateInlineFunctions(module);
        counts.guardChecks = guard::addChecks(module, descriptions);
        wrapLibcCalls(module);
        HarmlessFunctions harmless = findHarmlessFunctions(module);
        for (Function &function : module) {
            Counts repeated;
            Counts &tally = guard::isDomainCopy(function) ? repeated : counts;
            tally.functions += !function.isDeclarationForLinker();
            if (hasBody(function))
                protect(function, addressTaken.contains(&guard::originalOf(function)), exactReturns, harmless,
                        descriptions, tally);
            else if (!function.isDeclaration())
                noteUnprotected(module, siteOf(function), "naked-function");
        }
        wrapCopies(module);
        maskAccessFlag(module);
        emitUnit(module, addressTaken);
        addPrefixes(module, addressTaken, descriptions);
        if (const Function *check = module.getFunction("__bailey_jump_buffer_check"))
            counts.jumpBufferChecks = check->getNumUses();
        emitSummary(module, counts, exactReturns);
        removeLeftovers(module);
        placeTrustedCode(module);
        return PreservedAnalyses::none();
    }
};

void registerPasses(PassBuilder &builder) {
    builder.registerPipelineStartEPCallback(
        [](ModulePassManager &passes, auto...) { passes.addPass(MarkersToEventsPass()); });
    builder.registerPeepholeEPCallback(
        [](FunctionPassManager &passes, auto...) { passes.addPass(SimplifyEventsPass()); });
    builder.registerOptimizerLastEPCallback(
        [](ModulePassManager &passes, auto...) { passes.addPass(LowerEventsPass()); });
}

} // namespace
} // namespace bailey

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
    PassPluginLibraryInfo info{};
    info.APIVersion = LLVM_PLUGIN_API_VERSION;
    info.PluginName = "bailey";
    info.PluginVersion = "1";
    info.RegisterPassBuilderCallbacks = bailey::registerPasses;
    return info;
}
