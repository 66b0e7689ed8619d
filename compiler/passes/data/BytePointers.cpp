// Writes through a byte pointer that was made from the address of whole objects. An AsBytes marker goes around that
// address, with the objects' size, and a Lent marker with the same symbol around the pointer of each write.
#include "passes/Summary.h"
#include "passes/Support.h"
#include "passes/data/DataBuilder.h"
#include "passes/data/Origins.h"

using namespace llvm;

namespace bailey {
namespace {

// Where a pointer is among its objects.
struct Position {
    Value *isInside;
    Value *inObject;
    Value *room;
};

Position positionOf(IRBuilderBase &builder, Value *pointer, Extent extent, const Layout &layout) {
    Value *offset = builder.CreatePtrDiff(builder.getInt8Ty(), pointer, extent.start);
    return {builder.CreateICmpULT(offset, extent.size), builder.CreateURem(offset, builder.getInt64(layout.size)),
            builder.CreateSub(extent.size, offset)};
}

Value *isCheckedByte(IRBuilderBase &builder, Value *inObject, const Layout &layout) {
    Value *isChecked = builder.getFalse();
    for (const bailey_run &run : layout.runs) {
        uint64_t bytes = BAILEY_DATA_BYTES(run.kind);
        uint64_t stride = std::max(run.stride, bytes);
        Value *inRun = builder.CreateSub(inObject, builder.getInt64(run.offset));
        Value *inPiece = builder.CreateURem(inRun, builder.getInt64(stride));
        Value *isInRun = builder.CreateICmpULT(inRun, builder.getInt64(run.count * stride));
        Value *isInPiece = builder.CreateICmpULT(inPiece, builder.getInt64(bytes));
        isChecked = builder.CreateOr(isChecked, builder.CreateAnd(isInRun, isInPiece));
    }
    return isChecked;
}

Value *onlyIf(IRBuilderBase &builder, Value *condition, Value *pointer) {
    return builder.Insert(SelectInst::Create(condition, pointer, ConstantPointerNull::get(builder.getPtrTy())));
}

void defineByte(StoreInst &store, Extent extent, const Layout &layout, Descriptions &descriptions) {
    Value *pointer = store.getPointerOperand();
    // The memory and the record must get the same value, even one that was never initialised.
    Value *value = IRBuilder<>(&store).CreateFreeze(store.getValueOperand());
    store.setOperand(0, value);
    DataBuilder builder(store.getNextNode(), descriptions);
    Position position = positionOf(builder, pointer, extent, layout);
    Value *isChecked = builder.CreateAnd(position.isInside, isCheckedByte(builder, position.inObject, layout));
    builder.setValue(Event::StoreValue, onlyIf(builder, isChecked, pointer), value, APInt::getAllOnes(8));
}

void entrustRest(CallBase &call, Value *pointer, Extent extent, const Marker &marker, Descriptions &descriptions) {
    IRBuilder<> builder(placeBefore(call));
    Position position = positionOf(builder, pointer, extent, marker.layout);
    Value *size = builder.CreateBinaryIntrinsic(
        Intrinsic::umin, sizeFromArguments(builder, call, marker.sizeArguments, marker.sizeLimit), position.room);
    Value *start = builder.CreateGEP(builder.getInt8Ty(), pointer, builder.CreateNeg(position.inObject));
    entrustDuring(call, onlyIf(builder, position.isInside, start), builder.CreateAdd(position.inObject, size),
                  marker.layout, marker.site, descriptions);
    noteRelaxed(*call.getModule(), marker.site, "data-lent");
}

void coverWrites(const MarkerCalls &sources, const MarkerCalls &writes, Descriptions &descriptions) {
    // Landing pads come first, since adding one replaces its call.
    for (const auto &[call, marker] : writes)
        if (CallBase *receiver = receiverOf(call))
            withCleanUp(*receiver);
    Keeping keeping;
    Origins origins(sources, keeping);
    for (const auto &[call, marker] : writes) {
        Value *pointer = call->getArgOperand(0);
        Extent extent = origins.extentOf(pointer);
        if (CallBase *receiver = receiverOf(call); receiver && !receiver->isMustTailCall())
            entrustRest(*receiver, pointer, extent, marker, descriptions);
        for (User *user : to_vector(call->users()))
            if (auto *store = dyn_cast<StoreInst>(user); store && store->getValueOperand()->getType()->isIntegerTy(8))
                defineByte(*store, extent, marker.layout, descriptions);
    }
}

} // namespace

void coverBytePointers(MarkerCalls &markers, Descriptions &descriptions) {
    auto isOurs = [](const auto &each) {
        return is_contained({Mark::AsBytes, Mark::Lent}, each.second.mark) && !each.second.symbol.empty();
    };
    struct Group {
        MarkerCalls sources;
        MarkerCalls writes;
    };
    std::map<std::string, Group> groups;
    for (const auto &[call, marker] : make_filter_range(markers, isOurs)) {
        if (marker.mark == Mark::Lent)
            groups[marker.symbol].writes.emplace_back(call, marker);
        else
            groups[marker.symbol].sources.emplace_back(call, Marker{Mark::CheckedPlace, marker.layout});
    }
    for (const auto &[symbol, group] : groups)
        coverWrites(group.sources, group.writes, descriptions);
    for (const auto &[call, marker] : make_filter_range(markers, isOurs))
        removeMarker(*call);
    erase_if(markers, isOurs);
}

} // namespace bailey
