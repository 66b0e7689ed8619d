// In a domain, whatever lies outside its own arena goes to the runtime, with its exact extent.
#include "libc/DomainCalls.h"
#include "passes/FastPath.h"
#include "passes/Support.h"
#include "passes/guard/Addresses.h"
#include "passes/guard/Coverage.h"
#include "passes/guard/Domains.h"
#include "passes/guard/Sequences.h"

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace bailey::guard {
namespace {

// Returns a place before `place` that only a thread in a domain passes.
Instruction *inDomainBefore(Instruction *place) {
    if (isDomainCopy(*place->getFunction()))
        return place;
    IRBuilder<> builder(place);
    builder.SetInsertPoint(ifRarely(builder.CreateNot(haveNoDomains(builder)), place));
    Value *isInside = builder.CreateIsNotNull(currentArena(builder));
    return SplitBlockAndInsertIfThen(isInside, builder.GetInsertPoint(), false);
}

// From the first lane that is on to the end of the last.
std::pair<Value *, Value *> activeLanes(IRBuilderBase &builder, const Access &access) {
    auto count = [&](Intrinsic::ID zeroes) {
        return builder.CreateZExt(builder.CreateBinaryIntrinsic(zeroes, access.lanes, builder.getTrue()),
                                  builder.getInt64Ty());
    };
    Value *before = count(Intrinsic::cttz);
    Value *lanes = builder.getInt64(access.lanes->getType()->getIntegerBitWidth());
    Value *between = builder.CreateSub(lanes, builder.CreateAdd(before, count(Intrinsic::ctlz)));
    return {builder.CreatePtrAdd(access.address, builder.CreateMul(before, access.size)),
            builder.CreateMul(between, access.size)};
}

Value *extentOf(IRBuilderBase &builder, const Access &access, Value *size) {
    if (!access.extent || access.direction == Direction::Read)
        return size;
    Type *word = builder.getInt64Ty();
    Value *extent = access.extent;
    for (auto [string, limit] : access.strings) {
        FunctionCallee length =
            access.place->getModule()->getOrInsertFunction("strnlen", word, builder.getPtrTy(), word);
        extent = builder.CreateAdd(extent, builder.CreateCall(length, {string, limit}));
    }
    return extent;
}

bool needsNoCheck(const Access &access) {
    const auto *size = dyn_cast<ConstantInt>(access.size);
    return isSmall(size) && (access.direction == Direction::Write ? isNearLocal : isNearKnownObject)(
                                access.address, size->getZExtValue(), access.place->getDataLayout());
}

// Accesses close to one base, with nothing between them that could keep the later ones from happening. One test of the
// arena serves them all.
struct Group {
    Value *base;
    SmallVector<std::pair<const Access *, int64_t>, 2> members; // each with its offset
};

bool mayInterrupt(const Instruction &instruction) {
    return instruction.isVolatile() || instruction.isAtomic() ||
           (isa<CallBase>(instruction) && !isa<IntrinsicInst>(instruction) && !eventOf(&instruction));
}

std::vector<Group> groupsOf(ArrayRef<Access> accesses) {
    std::vector<Group> groups;
    std::map<std::pair<Value *, Direction>, size_t> open;
    const Instruction *reached = nullptr;
    for (const Access &access : accesses) {
        while (reached && reached != access.place && !mayInterrupt(*reached))
            reached = reached->getNextNode();
        if (reached != access.place)
            open.clear();
        reached = access.place;
        if (needsNoCheck(access))
            continue;
        auto [base, offset] = withoutOffset(access.address, access.place->getDataLayout());
        size_t index = groups.size();
        if (isSmall(access.size) && (access.certainty == Certainty::Happens || eventOf(access.place)))
            index = open.try_emplace({base, access.direction}, index).first->second;
        if (index == groups.size())
            groups.push_back({base, {}});
        auto repeats = [&, offset = offset](const auto &member) {
            return member.second == offset && member.first->size == access.size;
        };
        if (none_of(groups[index].members, repeats))
            groups[index].members.emplace_back(&access, offset);
    }
    return groups;
}

void checkGroup(const Group &group, Descriptions &descriptions) {
    const Access &first = *group.members.front().first;
    FastPath path(inDomainBefore(first.place));
    if (!isSmall(first.size))
        path.require(path.CreateICmpULE(first.size, path.getInt64(largestNear)));
    Value *isOwn = isInOwnArena(path, group.base);
    path.require(first.direction == Direction::Write ? isOwn
                                                     : path.CreateOr(isReadableInDomain(path, group.base), isOwn));
    path.otherwise();
    // Null is either a fault, or libc's sign for "none".
    if (isSmall(first.size))
        path.unless(path.CreateIsNull(group.base));
    if (first.lanes)
        path.unless(path.CreateIsNull(first.lanes));
    for (auto [access, offset] : group.members) {
        std::pair<Value *, Value *> range{offsetBy(path, group.base, offset), access->size};
        if (access->lanes)
            range = activeLanes(path, *access);
        askToJudge(path, access->direction, range.first, extentOf(path, *access, range.second),
                   siteFor(*access->source, descriptions));
    }
    path.join();
}

bool needsJudging(const CallBase &call) {
    if (call.isInlineAsm())
        return assemblyWrites(call);
    const auto *callee = dyn_cast<Function>(call.getCalledOperand());
    if (callee && (callee->isIntrinsic() || isEventFunction(*callee) || domainRuleOf(*callee) != DomainRule::Refused))
        return false;
    return !reachesGuardedCode(call);
}

// atexit is a stub that each file links, around a function for which an instance of a library has a stand-in.
Value *calleeToJudge(IRBuilderBase &builder, const CallBase &call) {
    if (call.isInlineAsm())
        return ConstantPointerNull::get(builder.getPtrTy());
    const Function *callee = call.getCalledFunction();
    if (!callee || !callee->isDeclaration() || callee->getName() != "atexit")
        return call.getCalledOperand();
    Type *pointer = builder.getPtrTy();
    Module *module = builder.GetInsertBlock()->getModule();
    return module->getOrInsertFunction("__cxa_atexit", builder.getInt32Ty(), pointer, pointer, pointer).getCallee();
}

} // namespace

SmallVector<CallBase *> callsToJudge(ArrayRef<Instruction *> instructions) {
    SmallVector<CallBase *> calls;
    for (Instruction *instruction : instructions)
        if (auto *call = dyn_cast<CallBase>(instruction); call && needsJudging(*call))
            calls.push_back(call);
    return calls;
}

void addDomainChecks(ArrayRef<Access> accesses, ArrayRef<CallBase *> calls, Descriptions &descriptions) {
    std::vector<Group> groups = groupsOf(accesses);
    for (CallBase *call : calls) {
        IRBuilder<> builder(inDomainBefore(call));
        Value *callee = calleeToJudge(builder, *call);
        callRuntime(builder, "__bailey_guard_call", builder.getVoidTy(), {callee, siteFor(*call, descriptions)},
                    Convention::KeepsRegisters);
    }
    for (const Group &group : groups)
        checkGroup(group, descriptions);
}

} // namespace bailey::guard
