#include "passes/data/DataBuilder.h"

#include "passes/Summary.h"
#include "passes/Support.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace bailey {
namespace {

constexpr StringLiteral dataFlag = "bailey.has-data";
constexpr uint64_t mostBytesInline = 64;
constexpr uint64_t mostRunsInline = 8;

struct Piece {
    unsigned offset;
    unsigned size;
};

// Whole words where every bit counts, and single bytes elsewhere.
SmallVector<Piece> piecesOf(const APInt &bits) {
    SmallVector<Piece> pieces;
    for (unsigned offset = 0, size = 0; offset * 8 < bits.getBitWidth(); offset += size) {
        size = bit_floor(std::min<unsigned>(wordBytes, (bits.getBitWidth() / 8) - offset));
        while (size > 1 && !bits.extractBits(8 * size, 8 * offset).isAllOnes())
            size /= 2;
        if (!bits.extractBits(8 * size, 8 * offset).isZero())
            pieces.push_back({offset, size});
    }
    return pieces;
}

bool isSmall(const Layout &layout) {
    uint64_t bytes = 0;
    for (const bailey_run &run : layout.runs)
        bytes += run.count * BAILEY_DATA_BYTES(run.kind);
    return bytes <= mostBytesInline && layout.slotCount() <= mostRunsInline;
}

} // namespace

bool hasCheckedData(const Module &module) {
    return module.getNamedMetadata(dataFlag);
}

DataBuilder::DataBuilder(Instruction *before, Descriptions &descriptions)
    : IRBuilder<>(before), descriptions(descriptions) {
    before->getModule()->getOrInsertNamedMetadata(dataFlag);
}

void DataBuilder::onRange(Event event, Value *start, Value *size, const Layout &layout, const Site &site) {
    SmallVector<Value *> operands{start, size,
                                  layout.empty() ? ConstantPointerNull::get(getPtrTy()) : descriptions.of(layout)};
    if (event < Event::DefineData)
        operands.push_back(descriptions.of(site));
    emitEvent(*this, event, operands);
    if (event == Event::CheckData &&
        any_of(layout.runs, [](const bailey_run &run) { return run.kind & BAILEY_DATA_IN_UNION; }))
        noteRelaxed(*GetInsertBlock()->getModule(), site, "data-in-union");
}

void DataBuilder::onObject(Event event, Value *start, uint64_t size, const Layout &layout, const Site &site) {
    Layout bytes = layout.empty() ? Layout::data(size) : layout;
    // Unoptimised code would leave each word on the stack, and it may be a vault's.
    if (GetInsertBlock()->getParent()->hasOptNone() ||
        !is_contained({Event::DefineData, Event::CheckBytes, Event::ForgetData}, event) || !size ||
        size != bytes.size || !isSmall(bytes)) {
        onRange(event, start, getInt64(size), layout, site);
        return;
    }
    for (const bailey_run &run : bytes.runs) {
        APInt bits = APInt::getSplat(8 * BAILEY_DATA_BYTES(run.kind), APInt(8, BAILEY_DATA_BITS(run.kind)));
        for (uint64_t index = 0; index < run.count; index++) {
            for (Piece piece : piecesOf(bits)) {
                Value *slot = offsetBy(*this, start, run.offset + (index * run.stride) + piece.offset);
                if (event == Event::ForgetData) {
                    setValue(Event::ForgetValue, slot, getIntN(8 * piece.size, 0), APInt::getAllOnes(8 * piece.size));
                    continue;
                }
                // Volatile, or the optimiser would make up a value for bytes that were never stored.
                LoadInst *value = CreateAlignedLoad(getIntNTy(8 * piece.size), slot, Align(1), true);
                value->setMetadata(ownLoad, MDNode::get(getContext(), {}));
                APInt own = bits.extractBits(8 * piece.size, 8 * piece.offset);
                if (event == Event::DefineData)
                    setValue(Event::DefineValue, slot, value, own);
                else
                    checkValue(slot, value, own, site);
            }
        }
    }
}

bool DataBuilder::isValue(Type *type) const {
    return (type->isPointerTy() || type->isIntOrIntVectorTy() || type->isFPOrFPVectorTy()) &&
           type->getPrimitiveSizeInBits().getFixedValue() <= 8 * mostBytesInline;
}

Value *DataBuilder::asInteger(Value *value, unsigned width) {
    if (value->getType()->isPointerTy())
        return CreatePtrToInt(value, getIntNTy(width));
    return CreateZExt(CreateBitCast(value, getIntNTy(value->getType()->getPrimitiveSizeInBits())), getIntNTy(width));
}

Value *DataBuilder::pieceAddress(Value *slot, unsigned offset) {
    return offset && isa<SelectInst>(slot) ? CreateSelect(CreateIsNull(slot), slot, offsetBy(*this, slot, offset))
                                           : offsetBy(*this, slot, offset);
}

Value *DataBuilder::checkValue(Value *slot, Value *value, const APInt &bits, const Site &site) {
    Value *whole = asInteger(CreateFreeze(value), bits.getBitWidth());
    Value *result = whole;
    for (Piece piece : piecesOf(bits)) {
        APInt place = APInt::getBitsSet(bits.getBitWidth(), 8 * piece.offset, 8 * (piece.offset + piece.size));
        Value *found = CreateZExtOrTrunc(CreateLShr(CreateAnd(whole, place), 8ULL * piece.offset), getInt64Ty());
        Value *checked = emitEvent(*this, Event::CheckValue,
                                   {pieceAddress(slot, piece.offset), found,
                                    getInt64(bits.extractBitsAsZExtValue(8 * piece.size, 8 * piece.offset)),
                                    getInt64(piece.size), descriptions.of(site)});
        checked = CreateShl(CreateZExtOrTrunc(checked, whole->getType()), 8ULL * piece.offset);
        result = CreateOr(CreateAnd(result, ~place), checked);
    }
    Type *type = value->getType();
    if (type->isPointerTy())
        return CreateIntToPtr(result, type);
    return CreateBitCast(CreateTrunc(result, getIntNTy(type->getPrimitiveSizeInBits())), type);
}

void DataBuilder::setValue(Event event, Value *slot, Value *value, const APInt &bits) {
    Value *whole = asInteger(value, bits.getBitWidth());
    for (Piece piece : piecesOf(bits))
        emitEvent(*this, event,
                  {pieceAddress(slot, piece.offset),
                   CreateZExtOrTrunc(CreateLShr(whole, 8ULL * piece.offset), getInt64Ty()),
                   getInt64(bits.extractBitsAsZExtValue(8 * piece.size, 8 * piece.offset)), getInt64(piece.size)});
}

CallBase &withCleanUp(CallBase &call) {
    Function &function = *call.getFunction();
    auto *plain = dyn_cast<CallInst>(&call);
    Function *personality = function.getParent()->getFunction("__gxx_personality_v0");
    bool isCxx = personality || function.getName().starts_with("_Z");
    if (!plain || plain->doesNotThrow() || function.doesNotThrow() || plain->isMustTailCall() || plain->isInlineAsm() ||
        isa<IntrinsicInst>(plain) || function.isPresplitCoroutine() || !isCxx)
        return call;
    IRBuilder<> builder(BasicBlock::Create(function.getContext(), "", &function));
    if (!function.hasPersonalityFn())
        function.setPersonalityFn(cast<Constant>(
            function.getParent()
                ->getOrInsertFunction("__gxx_personality_v0", FunctionType::get(builder.getInt32Ty(), true))
                .getCallee()));
    LandingPadInst *pad = builder.CreateLandingPad(StructType::get(builder.getPtrTy(), builder.getInt32Ty()), 0);
    pad->setCleanup(true);
    builder.CreateResume(pad);
    BasicBlock *block = plain->getParent();
    changeToInvokeAndSplitBasicBlock(plain, pad->getParent());
    return *cast<CallBase>(block->getTerminator());
}

Instruction *placeBefore(Instruction &call) {
    Instruction *place = &call;
    for (Instruction *earlier = call.getPrevNode(); earlier && !is_contained(call.operands(), earlier);
         earlier = earlier->getPrevNode()) {
        if (eventOf(earlier) == Event::Carry)
            place = earlier;
        else if (earlier->mayWriteToMemory() && !eventOf(earlier))
            break;
    }
    return place;
}

Instruction *placeAfter(Instruction &instruction) {
    if (auto *jump = dyn_cast<CallBrInst>(&instruction))
        return &*SplitEdge(jump->getParent(), jump->getDefaultDest())->getFirstInsertionPt();
    if (isa<PHINode>(instruction))
        return &*instruction.getParent()->getFirstInsertionPt();
    auto *call = dyn_cast<CallBase>(&instruction);
    return call ? afterCall(*call) : instruction.getNextNode();
}

void entrustDuring(Instruction &call, Value *start, Value *size, const Layout &layout, const Site &site,
                   Descriptions &descriptions) {
    DataBuilder(placeBefore(call), descriptions).onRange(Event::EntrustData, start, size, layout, site);
    // After a call that must come last, the range stays entrusted.
    if (isa<CallInst>(call) && cast<CallInst>(call).isMustTailCall())
        return;
    DataBuilder(placeAfter(call), descriptions).onRange(Event::TakeBackData, start, size, layout);
    auto *invoke = dyn_cast<InvokeInst>(&call);
    if (!invoke)
        return;
    // Clang shares landing pads between calls.
    if (!invoke->getUnwindDest()->getSinglePredecessor()) {
        SmallVector<BasicBlock *> made;
        SplitLandingPadPredecessors(invoke->getUnwindDest(), invoke->getParent(), "", "", made);
    }
    DataBuilder(&*invoke->getUnwindDest()->getFirstInsertionPt(), descriptions)
        .onRange(Event::TakeBackData, start, size, layout);
}

void forgetAssumptions(Value *pointer) {
    for (User *user : pointer->users()) {
        auto *load = dyn_cast<LoadInst>(user);
        auto *store = dyn_cast<StoreInst>(user);
        if (isa<GetElementPtrInst>(user))
            forgetAssumptions(user);
        else if (load && !load->isAtomic())
            load->setAlignment(Align(1));
        else if (store && !store->isAtomic() && store->getPointerOperand() == pointer)
            store->setAlignment(Align(1));
        if (auto *bulk = dyn_cast<MemIntrinsic>(user))
            bulk->setDestAlignment(Align(1));
        if (auto *copy = dyn_cast<MemTransferInst>(user))
            copy->setSourceAlignment(Align(1));
        const MDNode *tag = cast<Instruction>(user)->getMetadata(LLVMContext::MD_tbaa);
        if (tag && !tag->isTBAAVtableAccess())
            cast<Instruction>(user)->setMetadata(LLVMContext::MD_tbaa, nullptr);
    }
}

} // namespace bailey
