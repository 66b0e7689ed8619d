// Places guard's checks. The guard table has a byte for each 4 GiB arena, which is flagged if the arena holds protected
// memory. A check looks its address up there, and calls the runtime if it is flagged.
#include "passes/FastPath.h"
#include "passes/Support.h"
#include "passes/guard/Addresses.h"
#include "passes/guard/Coverage.h"
#include "passes/guard/Domains.h"
#include "passes/guard/Sequences.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace bailey::guard {
namespace {

constexpr unsigned furthestMove = 32;

struct Check {
    Access access;
    bool needsLookup;
    Constant *site;
    // The address is base + offset. Looking up the base leaves the sum to the access's own instruction.
    Value *base = access.address;
    int64_t offset = 0;
};

// No check moves up past this.
bool isBarrier(const Instruction &instruction) {
    return isa<PHINode, AllocaInst, CallBase>(instruction) || instruction.isEHPad() || instruction.isVolatile() ||
           instruction.isAtomic();
}

// A check ends a block, and instructions are selected a block at a time. So it should not come between the load and the
// store of an update, nor between an address and its use.
Instruction *earliestPlace(const Check &check) {
    Instruction *place = check.access.place;
    if (check.access.certainty != Certainty::Happens)
        return place;
    for (unsigned moved = 0; moved < furthestMove; moved++) {
        Instruction *previous = place->getPrevNode();
        if (!previous || previous == check.base || isBarrier(*previous))
            break;
        place = previous;
    }
    return place;
}

void emit(const Check &check, Instruction *place) {
    const Access &access = check.access;
    FastPath path(place);
    path.SetCurrentDebugLocation(access.source->getDebugLoc());
    if (check.needsLookup)
        path.require(isUnflagged(path, check.base, access.direction, access.certainty));
    if (!isSmall(access.size))
        path.require(path.CreateICmpULE(access.size, path.getInt64(largestNear)));
    path.otherwise();
    Value *address = offsetBy(path, check.base, check.offset);
    if (access.lanes) {
        // The later lanes are near the first that is on.
        path.unless(path.CreateIsNull(access.lanes));
        Value *lane = path.CreateBinaryIntrinsic(Intrinsic::cttz, access.lanes, path.getTrue());
        address =
            path.CreatePtrAdd(address, path.CreateMul(path.CreateZExtOrTrunc(lane, path.getInt64Ty()), access.size));
    }
    askToJudge(path, access.direction, address, access.size, check.site);
    path.join();
}

// Link-time optimisation must not drop, widen or reorder an access that stands in for a check.
void pin(Instruction &access) {
    if (auto *load = dyn_cast<LoadInst>(&access))
        load->setVolatile(true);
    else if (auto *store = dyn_cast<StoreInst>(&access))
        store->setVolatile(true);
    else if (auto *bulk = dyn_cast<MemIntrinsic>(&access))
        bulk->setVolatile(ConstantInt::getTrue(access.getContext()));
}

// A frame as large as a gap could step over one.
void probeLargeFrame(Function &function) {
    uint64_t bytes = 0;
    for (const Instruction &instruction : function.getEntryBlock())
        if (const auto *local = dyn_cast<AllocaInst>(&instruction); local && local->isStaticAlloca())
            bytes += *local->getAllocationSize(function.getDataLayout()) + local->getAlign().value();
    if (bytes > BAILEY_GUARD_GAP / 2 && !function.hasFnAttribute("probe-stack")) {
        function.addFnAttr("probe-stack", "inline-asm");
        function.addFnAttr("stack-probe-size", std::to_string(BAILEY_GUARD_GAP / 2));
    }
}

// The load of an update is checked as a write, which then covers the store.
void foreseeStores(MutableArrayRef<Access> accesses) {
    for (Access &load : accesses) {
        if (!isa<LoadInst>(load.place))
            continue;
        const Instruction *next = load.place;
        for (unsigned moved = 0; moved < furthestMove && next && !isBarrier(*next); moved++, next = next->getNextNode())
            if (const auto *store = dyn_cast<StoreInst>(next); store && store->getPointerOperand() == load.address)
                load.direction = Direction::Write;
    }
}

unsigned guardFunction(Function &function, Mode mode, Descriptions &descriptions) {
    afterAllocas(function);
    probeLargeFrame(function);
    // A copied loop would lack the checks for domains.
    bool copiesLoops = !mayRunInDomain(function);
    if (copiesLoops)
        prepareLoops(function);
    Collector collector(mode, mayRunInDomain(function), descriptions);
    SmallVector<Instruction *> original(make_pointer_range(instructions(function)));
    for (Instruction *instruction : original)
        collector.visit(*instruction);
    // A copy for domains gets domain checks in place of the usual ones. A shared function gets both kinds.
    std::vector<Access> inDomain;
    if (collector.forDomains)
        copy_if(collector.accesses, std::back_inserter(inDomain),
                [](const Access &access) { return access.isCheckedInDomain; });
    std::vector<Access> &accesses = collector.accesses;
    std::erase_if(accesses, [&](const Access &access) {
        return access.isOnlyForDomains || (access.isCheckedInDomain && isDomainCopy(function));
    });
    SmallVector<CallBase *> judged = collector.forDomains ? callsToJudge(original) : SmallVector<CallBase *>();
    foreseeStores(accesses);
    std::vector<Cover> cover = coverWithHoisting(function, accesses);

    unsigned lookups = copiesLoops ? versionLoops(function, accesses, cover) : 0;
    if (lookups)
        cover = findCover(function, accesses);

    std::vector<std::pair<Check, Instruction *>> planned;
    for (auto [access, covered] : zip(accesses, cover)) {
        if (access.certainty == Certainty::Cleared || (covered != Cover::None && isSmall(access.size)))
            continue;
        Check check{access, covered == Cover::None, siteFor(*access.source, descriptions)};
        std::tie(check.base, check.offset) = withoutOffset(access.address, function.getDataLayout());
        planned.emplace_back(check, earliestPlace(check));
    }
    for (auto [access, covered] : zip(accesses, cover))
        if (covered == Cover::Advances)
            pin(*access.place);
    addDomainChecks(inDomain, judged, descriptions);
    for (const auto &[check, place] : planned)
        emit(check, place);
    addDetour(function);
    return isDomainCopy(function) ? 0 : planned.size() + lookups + collector.runtimeChecks;
}

} // namespace

unsigned addChecks(Module &module, Descriptions &descriptions) {
    Mode mode = modeOf(module);
    if (mode == Mode::None)
        return 0;
    makeDomainCopies(module);
    routeFormattedCalls(module, descriptions);
    unsigned count = 0;
    for (Function &function : module)
        if (!function.isDeclaration() && !function.hasFnAttribute(Attribute::Naked))
            count += guardFunction(function, mode, descriptions);
    return count;
}

} // namespace bailey::guard
