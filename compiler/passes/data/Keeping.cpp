#include "passes/data/Keeping.h"

#include "passes/Support.h"
#include "passes/data/DataBuilder.h"
#include "passes/data/Origins.h"
#include "passes/data/Views.h"

#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

#include <set>

using namespace llvm;

namespace bailey {
namespace {

// These end the search through lists and recursion, and bound its time.
constexpr size_t longestPath = 8;
constexpr size_t mostPathsFromValue = 8;
constexpr size_t mostSummaries = 20000;
constexpr unsigned deepestCall = 64;

Path behindPointer(Path path) {
    path.insert(path.begin(), 0);
    return path;
}

Path moved(Path path, int64_t distance) {
    path.front() += distance;
    return path;
}

// An index that is not a constant counts as 0, so that one element stands for all.
int64_t fixedOffsetOf(const GEPOperator &step, const DataLayout &layout) {
    int64_t offset = 0;
    for (auto level = gep_type_begin(step); level != gep_type_end(step); ++level) {
        const auto *index = dyn_cast<ConstantInt>(level.getOperand());
        if (StructType *record = level.getStructTypeOrNull(); record && index)
            offset += int64_t(layout.getStructLayout(record)->getElementOffset(index->getZExtValue()));
        else if (index)
            offset += index->getSExtValue() * int64_t(level.getSequentialElementStride(layout));
    }
    return offset;
}

bool isInside(int64_t offset, Type *type, const DataLayout &layout) {
    return uint64_t(offset) < layout.getTypeAllocSize(type);
}

Function *bodyOf(const CallBase &call) {
    auto *callee = dyn_cast<Function>(call.getCalledOperand()->stripPointerCastsAndAliases());
    return callee && !callee->isDeclaration() ? callee : nullptr;
}

// The IR does not say that these keep a pointer to const.
bool makesReadOnlyView(const CallBase &call) {
    return calleeStartsWith(call, {"_ZNSt4spanIK", "_ZNSt17basic_string_viewI"});
}

bool libraryKeeps(const CallBase &call) {
    return is_contained<StringRef>({"strtok", "setbuf", "setbuffer", "setvbuf", "fmemopen", "pthread_setspecific",
                                    "thrd_create", "tss_set", "initstate"},
                                   call.getCalledOperand()->getName()) ||
           calleeStartsWith(call, {"_ZNSt6thread15_M_start_thread"});
}

} // namespace

// Follows paths through one function, in no order of execution.
class Keeping::Flow {
public:
    Flow(Keeping &keeping, Function &function) : keeping(keeping), layout(function.getDataLayout()) {}

    void reach(Value *value, const Path &path) {
        if (isNew(reached, value, path))
            pending.emplace_back(value, path);
    }

    // The memory at the address now leads to the pointer, and so does whatever the address came from.
    void fill(Value *address, const Path &path, bool isByCall = false) {
        if (!isNew(filled, address, path))
            return;
        auto *call = dyn_cast<CallBase>(address);
        if (auto *step = dyn_cast<GEPOperator>(address)) {
            fill(step->getPointerOperand(), moved(path, fixedOffsetOf(*step, layout)), isByCall);
        } else if (call && (markerOf(call) || isa<IntrinsicInst>(call)) && call->arg_size()) {
            fill(call->getArgOperand(0), path, isByCall);
        } else if (isa<PHINode, SelectInst>(address)) {
            for (Value *choice : cast<User>(address)->operand_values())
                if (choice->getType()->isPointerTy())
                    fill(choice, path, isByCall);
        } else if (isa<Constant>(address)) {
            summary.escapes |= isa<GlobalValue>(address);
        } else {
            reach(address, path);
            fillRoot(address, path, isByCall);
        }
    }

    void pass(CallBase &call, unsigned argument, const Path &path) {
        if (makesReadOnlyView(call))
            return;
        // The function that names the data lends it to a thread by itself.
        summary.escapes |= libraryKeeps(call) ||
                           (isCallTo(&call, "pthread_create") && argument == 3 && (keeping.depth || !path.empty()));
        if (Function *callee = bodyOf(call); callee && argument < callee->arg_size())
            apply(call, keeping.summaryOf(*callee, argument, path));
    }

    Summary summarise() {
        drain();
        return std::move(summary);
    }

    Fate settle() {
        drain();
        fate.escapes = summary.escapes || !summary.arguments.empty() || !summary.results.empty();
        fate.isBeyondViews |= summary.usesHeap;
        return std::move(fate);
    }

private:
    using Paths = DenseMap<Value *, std::set<Path>>;

    static bool isNew(Paths &known, Value *value, const Path &path) {
        return path.size() <= longestPath && known[value].size() < mostPathsFromValue &&
               known[value].insert(path).second;
    }

    void drain() {
        for (size_t next = 0; next < pending.size(); next++) {
            auto [value, path] = pending[next];
            for (const Use &use : value->uses())
                follow(use, path);
        }
    }

    void fillRoot(Value *root, const Path &path, bool isByCall) {
        if (auto *parameter = dyn_cast<Argument>(root); parameter && !parameter->hasByValAttr()) {
            summary.arguments.emplace_back(parameter->getArgNo(), path);
        } else if (auto *load = dyn_cast<LoadInst>(root)) {
            fill(load->getPointerOperand(), behindPointer(path), isByCall);
            if (isa<AllocaInst>(load->getPointerOperand()))
                fillStoredAt(load->getPointerOperand(), 0, path, isByCall);
        } else if (auto *call = dyn_cast<CallBase>(root); call && bodyOf(*call)) {
            apply(*call, keeping.summaryOf(*bodyOf(*call), theResult, path));
        } else if (call) {
            summary.usesHeap = true;
        } else if (auto *local = dyn_cast<AllocaInst>(root); local && !local->getAllocatedType()->isPointerTy()) {
            // Views.h follows a closure's reference to a view, but not one that a call has stored.
            fate.isBeyondViews |= path.size() > 1 ? isByCall : !is_contained(pointersIn(*local), uint64_t(path[0]));
            if (path.size() > 1 && isByCall)
                fillStoredAt(local, path[0], Path(path.begin() + 1, path.end()), true);
        }
    }

    // A write through a local's pointer is one to whatever that pointer was given, as in a closure.
    void fillStoredAt(Value *address, int64_t offset, const Path &path, bool isByCall) {
        for (User *user : address->users()) {
            auto *store = dyn_cast<StoreInst>(user);
            if (auto *step = dyn_cast<GEPOperator>(user))
                fillStoredAt(step, offset - fixedOffsetOf(*step, layout), path, isByCall);
            else if (store && !offset && store->getPointerOperand() == address &&
                     store->getValueOperand()->getType()->isPointerTy())
                fill(store->getValueOperand(), path, isByCall);
        }
    }

    void apply(CallBase &call, const Summary &callee) {
        summary.escapes |= callee.escapes;
        summary.usesHeap |= callee.usesHeap;
        for (const auto &[argument, path] : callee.arguments)
            if (argument < call.arg_size())
                fill(call.getArgOperand(argument), path, true);
        for (const Path &path : callee.results)
            reach(&call, path);
    }

    void follow(const Use &use, const Path &path) {
        auto *user = cast<Instruction>(use.getUser());
        auto *store = dyn_cast<StoreInst>(user);
        if (store && use.getOperandNo() == 0) {
            if (use->getType()->isPointerTy() || !path.empty())
                fill(store->getPointerOperand(), use->getType()->isPointerTy() ? behindPointer(path) : path);
        } else if (isa<StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(user)) {
            if (path.empty())
                fate.writers.insert(user);
        } else if (isa<ReturnInst>(user)) {
            if (!is_contained(summary.results, path))
                summary.results.push_back(path);
        } else if (auto *call = dyn_cast<CallBase>(user)) {
            if (call->isArgOperand(&use))
                followCall(*call, use.getOperandNo(), path);
        } else if (isa<PHINode, SelectInst, FreezeInst>(user) || (path.empty() && isa<GetElementPtrInst>(user))) {
            reach(user, path);
        } else if (!path.empty()) {
            followIntoHolder(*user, path);
        }
    }

    void followIntoHolder(Instruction &user, Path path) {
        if (auto *step = dyn_cast<GetElementPtrInst>(&user)) {
            path = moved(path, -fixedOffsetOf(*cast<GEPOperator>(step), layout));
            bool isMember = step->getNumIndices() > 1 && step->getSourceElementType()->isStructTy();
            if (isMember ? isInside(path[0], step->getResultElementType(), layout) : path[0] >= 0)
                reach(step, path);
            return;
        }
        if (auto *part = dyn_cast<ExtractValueInst>(&user)) {
            auto *record = dyn_cast<StructType>(part->getAggregateOperand()->getType());
            if (!record || part->getNumIndices() > 1)
                return;
            path = moved(path, -int64_t(layout.getStructLayout(record)->getElementOffset(*part->idx_begin())));
        } else if (!isa<LoadInst>(user) || user.hasMetadata(ownLoad)) {
            return;
        }
        if (user.getType()->isPointerTy() && path[0] == 0)
            reach(&user, Path(path.begin() + 1, path.end()));
        else if (user.getType()->isStructTy() && isInside(path[0], user.getType(), layout))
            reach(&user, path);
    }

    void followCall(CallBase &call, unsigned argument, const Path &path) {
        if (std::optional<Marker> marker = markerOf(&call)) {
            if (marker->mark != Mark::ReadOnly || !path.empty())
                reach(&call, path);
        } else if (auto *bulk = dyn_cast<MemIntrinsic>(&call)) {
            const auto *length = dyn_cast<ConstantInt>(bulk->getLength());
            if (argument == 0 && path.empty())
                fate.writers.insert(bulk);
            else if (argument == 1 && !path.empty() && (!length || uint64_t(path[0]) < length->getZExtValue()))
                fill(bulk->getRawDest(), path);
        } else if (isa<IntrinsicInst>(call)) {
            if (argument == 0 && call.getType()->isPointerTy())
                reach(&call, path);
        } else if (isProgramCall(call)) {
            if (!call.isMustTailCall())
                fate.writers.insert(&call);
            pass(call, argument, path);
        }
    }

    Keeping &keeping;
    const DataLayout &layout;
    Paths reached, filled;
    std::vector<std::pair<Value *, Path>> pending;
    Summary summary;
    Fate fate;
};

// A function that calls itself finds the empty summary.
const Keeping::Summary &Keeping::summaryOf(Function &function, unsigned argument, const Path &path) {
    auto [entry, isNew] = summaries.try_emplace({&function, argument, path});
    if (!isNew || depth == deepestCall || summaries.size() > mostSummaries)
        return entry->second;
    depth++;
    Flow flow(*this, function);
    if (argument != theResult)
        flow.reach(function.getArg(argument), path);
    for (ReturnInst *exit : argument == theResult ? instructionsOf<ReturnInst>(function) : SmallVector<ReturnInst *>())
        if (exit->getReturnValue())
            flow.fill(exit->getReturnValue(), path);
    entry->second = flow.summarise();
    // A coroutine's parameters outlive the call.
    entry->second.escapes |= function.isPresplitCoroutine() && argument != theResult;
    depth--;
    return entry->second;
}

Fate Keeping::afterPassing(const Use &argument) {
    auto &call = *cast<CallBase>(argument.getUser());
    Flow flow(*this, *call.getFunction());
    flow.pass(call, argument.getOperandNo(), {});
    return flow.settle();
}

Fate Keeping::afterStoring(StoreInst &store) {
    Flow flow(*this, *store.getFunction());
    flow.fill(store.getPointerOperand(), {0});
    return flow.settle();
}

Fate Keeping::afterReturning(CallBase &call) {
    Flow flow(*this, *call.getFunction());
    flow.reach(&call, call.getType()->isPointerTy() ? Path() : Path{0});
    return flow.settle();
}

bool Keeping::returnsPartOf(const Use &argument) {
    auto &call = *cast<CallBase>(argument.getUser());
    Function *callee = bodyOf(call);
    return callee && call.getType()->isPointerTy() && argument.getOperandNo() < callee->arg_size() &&
           is_contained(summaryOf(*callee, argument.getOperandNo(), {}).results, Path());
}

} // namespace bailey
