// Emits the checks: a look in the guard table, and a call to the runtime if the arena is flagged.
#include "guard/Coverage.h"
#include "passes/FastPath.h"
#include "passes/Support.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace bailey::guard {
namespace {

// An address that is this near to a mapped one has an entry in the table too.
constexpr uint64_t largestStrippedOffset = 4096;
constexpr unsigned furthestMove = 32;

struct Check {
    Access access;
    bool needsLookup;
    Constant *site;
    // The address is base + offset. Looking up the base leaves the sum to the access's own instruction.
    Value *base = access.address;
    int64_t offset = 0;
};

bool isSmall(const Value *size) {
    const auto *known = dyn_cast<ConstantInt>(size);
    return known && known->getZExtValue() <= largestNear;
}

void stripOffset(Check &check) {
    APInt offset(64, 0);
    Value *base =
        check.base->stripAndAccumulateConstantOffsets(check.access.place->getModule()->getDataLayout(), offset,
                                                      /*AllowNonInbounds=*/true);
    if (offset.abs().ult(largestStrippedOffset) && base->getType() == check.base->getType()) {
        check.base = base;
        check.offset = offset.getSExtValue();
    }
}

// A check ends a block, and instructions are selected a block at a time. So it should not come between the load and the
// store of an update, nor between an address and its use.
Instruction *earliestPlace(const Check &check) {
    Instruction *place = check.access.place;
    if (check.access.certainty != Certainty::Happens)
        return place;
    for (unsigned moved = 0; moved < furthestMove; moved++) {
        Instruction *previous = place->getPrevNode();
        if (!previous || previous == check.base || isa<PHINode, AllocaInst, CallBase>(previous) ||
            previous->isEHPad() || previous->isVolatile() || previous->isAtomic())
            break;
        place = previous;
    }
    return place;
}

void requireUnflagged(FastPath &path, const Check &check) {
    Value *arena = path.CreateLShr(path.asNumber(check.base), BAILEY_ARENA_SHIFT);
    // Where the access is certain, an address beyond the table faults either way.
    if (check.access.certainty == Certainty::Possible)
        arena = path.CreateAnd(arena, UINT16_MAX);
    Value *flags =
        path.CreateLoad(path.getInt8Ty(), path.hidden(path.CreateAdd(arena, path.getInt64(BAILEY_GUARD_TABLE))));
    path.require(path.CreateIsNull(path.CreateAnd(flags, static_cast<unsigned>(check.access.direction))));
}

void emit(const Check &check, Instruction *place) {
    const Access &access = check.access;
    FastPath path(place);
    path.SetCurrentDebugLocation(access.source->getDebugLoc());
    if (check.needsLookup)
        requireUnflagged(path, check);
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
    callRuntime(path, access.direction == Direction::Write ? "__bailey_guard_write" : "__bailey_guard_read",
                path.getVoidTy(), {address, access.size, check.site}, Convention::KeepsRegisters);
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
            bytes += *local->getAllocationSize(function.getParent()->getDataLayout()) + local->getAlign().value();
    if (bytes > BAILEY_GUARD_GAP / 2 && !function.hasFnAttribute("probe-stack")) {
        function.addFnAttr("probe-stack", "inline-asm");
        function.addFnAttr("stack-probe-size", std::to_string(BAILEY_GUARD_GAP / 2));
    }
}

unsigned guardFunction(Function &function, Mode mode, Descriptions &descriptions) {
    afterAllocas(function);
    probeLargeFrame(function);
    Collector collector(mode, descriptions);
    for (Instruction *instruction : to_vector(make_pointer_range(instructions(function))))
        collector.visit(*instruction);
    std::vector<Access> &accesses = collector.accesses;
    std::vector<Cover> cover = coverWithHoisting(function, accesses);

    std::vector<std::pair<Check, Instruction *>> planned;
    for (auto [access, covered] : zip(accesses, cover)) {
        if (covered != Cover::None && isSmall(access.size))
            continue;
        Check check{access, covered == Cover::None, siteFor(*access.source, descriptions)};
        stripOffset(check);
        planned.emplace_back(check, earliestPlace(check));
    }
    for (auto [access, covered] : zip(accesses, cover))
        if (covered == Cover::Advances)
            pin(*access.place);
    for (const auto &[check, place] : planned)
        emit(check, place);
    return planned.size() + collector.runtimeChecks;
}

} // namespace

unsigned addChecks(Module &module, Descriptions &descriptions) {
    Mode mode = modeOf(module);
    if (mode == Mode::None)
        return 0;
    routeFormattedCalls(module, descriptions);
    unsigned count = 0;
    for (Function &function : module)
        if (!function.isDeclaration() && !function.hasFnAttribute(Attribute::Naked))
            count += guardFunction(function, mode, descriptions);
    return count;
}

} // namespace bailey::guard
