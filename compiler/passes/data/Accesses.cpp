// Gives each use of an address of checked data its events.
#include "passes/Summary.h"
#include "passes/Support.h"
#include "passes/data/DataBuilder.h"
#include "passes/data/Origins.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;

namespace bailey {
namespace {

struct KeptArgument {
    Use *argument;
    const Marker *place;
    Fate fate;
};

// The writable pointers that calls keep where Origins cannot follow them.
SmallVector<KeptArgument, 0> keptArguments(const Origins &origins, Keeping &keeping) {
    SmallVector<KeptArgument, 0> kept;
    for (const auto &[pointer, origin] : origins.all()) {
        for (Use &use : pointer->uses()) {
            auto *call = dyn_cast<CallBase>(use.getUser());
            if (!origin.isWritable || !origin.isCertain || !call || origins.isFollowed(use) ||
                !call->isArgOperand(&use) || call->isByValArgument(use.getOperandNo()))
                continue;
            if (Fate fate = keeping.afterPassing(use); fate.escapes || fate.isBeyondViews)
                kept.push_back({&use, origin.place, std::move(fate)});
        }
    }
    return kept;
}

class Instrumenter {
public:
    Instrumenter(const MarkerCalls &places, Keeping &keeping, Descriptions &descriptions)
        : origins(places, keeping), kept(keptArguments(origins, keeping)), descriptions(descriptions) {}

    void run() {
        SmallVector<std::pair<Use *, Origin>> uses;
        for (const auto &[pointer, origin] : origins.all())
            for (Use &use : pointer->uses())
                if (!origins.isFollowed(use) && !cast<Instruction>(use.getUser())->hasMetadata(ownLoad))
                    uses.emplace_back(&use, origin);
        // First, since a thread's start changes the use that an extent is kept at.
        for (const auto &[call, pointers] : origins.givenInViews()) {
            for (Value *pointer : pointers) {
                Extent extent = origins.extentOf(pointer);
                entrustDuring(*call, extent.start, extent.size, {}, origins.all().lookup(pointer).place->site,
                              descriptions);
            }
        }
        for (const auto &[argument, place, fate] : kept)
            coverKept(*cast<Instruction>(argument->getUser()), fate, origins.extentOf(*argument),
                      {place->mark, {}, place->site}, descriptions);
        for (auto [use, origin] : uses)
            instrument(*use, origin);
        sort(scanned, [](const ScannedArgument &one, const ScannedArgument &other) {
            return one.argument->getOperandNo() > other.argument->getOperandNo();
        });
        for (auto [argument, room, site] : scanned)
            scanIntoCopy(*argument, room, *site, descriptions);
    }

private:
    void instrument(Use &use, const Origin &origin) {
        auto *user = cast<Instruction>(use.getUser());
        auto *call = dyn_cast<CallBase>(user);
        bool isAddress = use.getOperandNo() == (isa<StoreInst>(user) ? 1 : 0);
        if (auto *load = dyn_cast<LoadInst>(user))
            checkLoad(*load, *origin.place);
        else if (auto *store = dyn_cast<StoreInst>(user); store && isAddress)
            defineStore(*store, *origin.place);
        else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(user) && isAddress)
            openDuring(*user, use, user->getOperand(1)->getType(), origin.place);
        else if (auto *bulk = dyn_cast<MemIntrinsic>(user))
            coverBulk(*bulk, use, *origin.place);
        else if (call && call->isArgOperand(&use) && isProgramCall(*call))
            passToCall(*call, use, origin);
        else if (!call && !isa<ICmpInst, PtrToIntInst>(user) && origin.isCertain)
            escape(*user, use, origin);
    }

    static uint64_t sizeOf(const Instruction &access, Type *type) {
        return access.getDataLayout().getTypeStoreSize(type);
    }

    // Null unless the whole access lies within the data: an index that runs off an array defines nothing.
    Value *slotOf(DataBuilder &builder, Value *pointer, uint64_t size, const Marker &place) {
        Value *fits = place.layout.empty()
                          ? builder.CreateICmpUGE(origins.roomAt(builder, pointer), builder.getInt64(size))
                          : builder.CreateIsNotNull(origins.extentOf(pointer).size);
        if (fits == builder.getTrue())
            return pointer;
        return builder.Insert(SelectInst::Create(fits, pointer, ConstantPointerNull::get(builder.getPtrTy())));
    }

    // A bit-field is reached by loading and storing the whole unit that it shares with its neighbours.
    static APInt bitsOf(const Instruction &access, const Value *pointer, uint64_t size, const Marker &place) {
        if (place.layout.empty())
            return APInt::getAllOnes(8 * size);
        APInt unit(64, 0);
        pointer->stripAndAccumulateConstantOffsets(access.getDataLayout(), unit, true);
        APInt bits(8 * size, 0);
        for (const bailey_run &run : place.layout.runs)
            for (uint64_t byte = run.offset; byte < run.offset + run.count; byte++)
                if (byte - unit.getZExtValue() < size)
                    bits.insertBits(BAILEY_DATA_BITS(run.kind), 8 * (byte - unit.getZExtValue()), 8);
        return bits;
    }

    void checkLoad(LoadInst &load, const Marker &place) {
        Value *pointer = load.getPointerOperand();
        uint64_t size = sizeOf(load, load.getType());
        APInt bits = bitsOf(load, pointer, size, place);
        // A store to a bit-field loads the unit only to keep the neighbours.
        using namespace PatternMatch;
        const APInt *kept = nullptr;
        if (!place.layout.empty() && load.hasOneUse() && match(load.user_back(), m_And(m_Value(), m_APInt(kept))) &&
            !kept->intersects(bits))
            return;
        SmallVector<Use *> uses(make_pointer_range(load.uses()));
        DataBuilder builder(load.getNextNode(), descriptions);
        Value *slot = slotOf(builder, pointer, size, place);
        if (!builder.isValue(load.getType())) {
            builder.onRange(Event::CheckData, slot, builder.getInt64(size), {}, place.site);
            return;
        }
        Value *checked = builder.checkValue(slot, &load, bits, place.site);
        for (Use *use : uses)
            use->set(checked);
        origins.standIn(checked, &load);
    }

    void defineStore(StoreInst &store, const Marker &place) {
        Value *pointer = store.getPointerOperand();
        Type *type = store.getValueOperand()->getType();
        if (!store.isSimple() && place.layout.empty()) {
            openDuring(store, pointer, type, nullptr);
            return;
        }
        uint64_t size = sizeOf(store, type);
        DataBuilder builder(store.getNextNode(), descriptions);
        Value *slot = slotOf(builder, pointer, size, place);
        if (!builder.isValue(type)) {
            builder.onRange(Event::DefineData, slot, builder.getInt64(size));
            return;
        }
        // The memory and the record must get the same value, even one that was never initialised.
        Value *value = IRBuilder<>(&store).CreateFreeze(store.getValueOperand());
        store.setOperand(0, value);
        builder.setValue(Event::StoreValue, slot, value, bitsOf(store, pointer, size, place));
    }

    // Threads and signal handlers may race on it, so the record is taken from the memory once the operation is over.
    // `checked` is null if the operation does not read.
    void openDuring(Instruction &operation, Value *pointer, Type *type, const Marker *checked) {
        DataBuilder builder(&operation, descriptions);
        uint64_t size = sizeOf(operation, type);
        Value *slot = slotOf(builder, pointer, size, {});
        if (checked)
            builder.onRange(Event::CheckBytes, slot, builder.getInt64(size), {}, checked->site);
        builder.onRange(Event::OpenData, slot, builder.getInt64(size));
        builder.SetInsertPoint(operation.getNextNode());
        builder.onRange(Event::TakeBackData, slot, builder.getInt64(size));
    }

    void coverBulk(MemIntrinsic &bulk, const Use &use, const Marker &place) {
        bool writes = use.getOperandNo() == 0;
        DataBuilder builder(writes ? bulk.getNextNode() : placeBefore(bulk), descriptions);
        Value *size = builder.CreateBinaryIntrinsic(
            Intrinsic::umin, builder.CreateZExt(bulk.getLength(), builder.getInt64Ty()), origins.roomAt(builder, use));
        builder.onRange(writes ? Event::DefineData : Event::CheckData, use, size, {}, place.site);
    }

    // The callee may touch any part of the array that the address is in, or at the end of.
    void passToCall(CallBase &call, Use &use, const Origin &origin) {
        if (origin.isWritable && isScannedInto(use)) {
            IRBuilder<> builder(&call);
            scanned.push_back({&use, origins.roomAt(builder, use), &origin.place->site});
            return;
        }
        Extent extent = origins.extentOf(use);
        DataBuilder builder(placeBefore(call), descriptions);
        Value *isInside =
            builder.CreateICmpULE(builder.CreatePtrDiff(builder.getInt8Ty(), use, extent.start), extent.size);
        Value *size = builder.CreateSelect(isInside, extent.size, builder.getInt64(0));
        const Site &site = origin.place->site;
        if (!origin.isWritable || call.onlyReadsMemory() || call.isByValArgument(use.getOperandNo())) {
            builder.onRange(Event::CheckData, extent.start, size, {}, site);
            return;
        }
        if (isCallTo(&call, "pthread_create") && call.arg_size() == 4 && use.getOperandNo() == 3)
            lendToThread(call, {extent.start, size}, site);
        else
            entrustDuring(call, extent.start, size, {}, site, descriptions);
        if (origin.isCertain)
            noteRelaxed(*call.getModule(), site, "data-lent");
    }

    void lendToThread(CallBase &call, Extent extent, const Site &site) {
        DataBuilder builder(&call, descriptions);
        Type *pointer = builder.getPtrTy();
        Value *loan = callRuntime(
            builder, "__bailey_data_lend", pointer,
            {call.getArgOperand(2), call.getArgOperand(3), extent.start, extent.size, descriptions.of(site)});
        call.setArgOperand(
            2, call.getModule()->getOrInsertFunction("__bailey_data_run_thread", pointer, pointer).getCallee());
        call.setArgOperand(3, loan);
        builder.SetInsertPoint(placeAfter(call));
        callRuntime(builder, "__bailey_data_lent", builder.getVoidTy(), {loan, &call});
    }

    void escape(Instruction &user, const Use &use, const Origin &origin) {
        const Site &site = origin.place->site;
        if (origin.isWritable) {
            refusePointer(user, site, isa<ReturnInst>(user) ? "returned" : "stored");
            return;
        }
        Extent extent = origins.extentOf(use);
        DataBuilder(&user, descriptions).onRange(Event::CheckData, extent.start, extent.size, {}, site);
        noteRelaxed(*user.getModule(), site, "data-escapes");
    }

    struct ScannedArgument {
        Use *argument;
        Value *room;
        const Site *site;
    };

    Origins origins;
    SmallVector<KeptArgument, 0> kept;
    SmallVector<ScannedArgument> scanned;
    Descriptions &descriptions;
};

} // namespace

void instrumentAccesses(const MarkerCalls &places, Descriptions &descriptions) {
    // Landing pads come first, since adding one replaces its call, whose result may be an address to follow.
    SmallSetVector<CallBase *, 8> receivers;
    Keeping keeping;
    Origins origins(places, keeping);
    for (const auto &[pointer, origin] : origins.all())
        for (User *user : pointer->users())
            if (auto *call = dyn_cast<CallBase>(user);
                call && origin.isWritable && isProgramCall(*call) && !markerOf(call))
                receivers.insert(call);
    for (const auto &[call, pointers] : origins.givenInViews())
        receivers.insert(call);
    for (const KeptArgument &kept : keptArguments(origins, keeping))
        for (Instruction *writer : kept.fate.writers)
            if (auto *call = dyn_cast<CallBase>(writer))
                receivers.insert(call);
    for (CallBase *call : receivers)
        withCleanUp(*call);
    Instrumenter(places, keeping, descriptions).run();
}

} // namespace bailey
