// Turns computed gotos and switches into jumps through tables that the verifier can follow.
#include "passes/private/Steps.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/UniqueVector.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace bailey::confine {
namespace {

constexpr unsigned fewestTableCases = 4;
constexpr uint64_t entriesPerCase = 8;

// The value that came from one block now comes by this many edges from another.
void reroute(PHINode &phi, BasicBlock &before, BasicBlock &after, size_t edges) {
    Value *value = phi.getIncomingValueForBlock(&before);
    phi.removeIncomingValueIf([&](unsigned index) { return phi.getIncomingBlock(index) == &before; }, false);
    while (edges--)
        phi.addIncoming(value, &after);
}

// What a computed goto's switch tests, and the label for each value from 0.
struct Dispatch {
    Value *number;
    SmallVector<BasicBlock *> targets;
};

// An interpreter jumps to an entry of a constant table. A switch on the index saves it a load.
std::optional<Dispatch> dispatchByIndex(Value *address) {
    auto *load = dyn_cast<LoadInst>(address);
    auto *entry = load ? dyn_cast<GetElementPtrInst>(load->getPointerOperand()) : nullptr;
    auto *table = entry ? dyn_cast<GlobalVariable>(entry->getPointerOperand()) : nullptr;
    if (!table || !table->isConstant() || !table->hasDefinitiveInitializer() ||
        !isa<ConstantArray>(table->getInitializer()) || !table->getValueType()->getArrayElementType()->isPointerTy() ||
        !entry->getResultElementType()->isPointerTy() || !all_of(drop_end(entry->indices()), [](Value *index) {
            return PatternMatch::match(index, PatternMatch::m_Zero());
        }))
        return std::nullopt;
    Dispatch dispatch{entry->getOperand(entry->getNumIndices()), {}};
    for (Value *element : table->getInitializer()->operands())
        dispatch.targets.push_back(isa<BlockAddress>(element) ? cast<BlockAddress>(element)->getBasicBlock() : nullptr);
    return dispatch;
}

void replaceWithSwitch(IndirectBrInst &jump, const Dispatch &dispatch) {
    BasicBlock *from = jump.getParent();
    BasicBlock *nowhere = BasicBlock::Create(jump.getContext(), "", jump.getFunction());
    IRBuilder<>(nowhere).CreateUnreachable();
    IRBuilder<> builder(&jump);
    SwitchInst *choice = builder.CreateSwitch(dispatch.number->getType()->isPointerTy()
                                                  ? builder.CreatePtrToInt(dispatch.number, builder.getInt64Ty())
                                                  : builder.CreateSExt(dispatch.number, builder.getInt64Ty()),
                                              nowhere);
    SetVector<BasicBlock *> possible(succ_begin(&jump), succ_end(&jump));
    jump.eraseFromParent();
    for (auto [number, target] : enumerate(dispatch.targets))
        if (possible.contains(target))
            choice->addCase(ConstantInt::get(Type::getInt64Ty(from->getContext()), number), target);
    for (BasicBlock *target : possible)
        for (PHINode &phi : target->phis())
            reroute(phi, *from, *from, count(dispatch.targets, target));
}

// Gives the edges from a switch to one target a block of their own. The back end cannot split an indirect jump's
// edges, so it would put the copies for every target's phis before the jump.
void addLanding(BasicBlock &from, BasicBlock &target) {
    if (target.getUniquePredecessor() == &from && target.phis().empty())
        return;
    BasicBlock *landing = BasicBlock::Create(from.getContext(), "", from.getParent(), &target);
    IRBuilder<>(landing).CreateBr(&target);
    for (PHINode &phi : target.phis())
        reroute(phi, from, *landing, 1);
    from.getTerminator()->replaceSuccessorWith(&target, landing);
}

// LLVM would make a variable of these offsets writable, so assembly makes the table. That goes in the entry block,
// which the back end never duplicates. Returns the table's label.
std::string emitOffsets(Function &function, ArrayRef<BasicBlock *> entries) {
    static unsigned tables = 0;
    std::string name = "bailey.jumps." + std::to_string(tables++);
    std::string label = ".L" + name;
    std::string text = ".pushsection .rodata." + name + ",\"a\",@progbits\n.balign 4\n" + label + ":\n";
    UniqueVector<Value *> targets;
    for (BasicBlock *entry : entries)
        text += ".long ${" + std::to_string(targets.insert(BlockAddress::get(entry)) - 1) + ":l}-" + label + "\n";
    IRBuilder<> builder(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    emitAssembly(builder, builder.getVoidTy(), text + ".popsection",
                 join(SmallVector<StringRef>(targets.size(), "i"), ","), to_vector(targets), /*hasEffects=*/true);
    return label;
}

// The first value of a table that has all the cases, and the distance to its last. They may lie on both sides of zero,
// or of the highest signed value, as the opcodes in a byte do.
std::pair<APInt, uint64_t> rangeOf(SwitchInst &choice) {
    auto values = to_vector(map_range(choice.cases(), [](auto &option) { return option.getCaseValue()->getValue(); }));
    auto rangeBy = [&](bool (APInt::*isLess)(const APInt &) const) {
        auto [low, high] = std::ranges::minmax(values, isLess);
        // A few unused entries save a subtraction.
        if (low.ult(8))
            low = 0;
        return std::pair(low, (high - low).getZExtValue());
    };
    auto asUnsigned = rangeBy(&APInt::ult);
    auto asSigned = rangeBy(&APInt::slt);
    return asUnsigned.second <= asSigned.second ? asUnsigned : asSigned;
}

// The jump applies this mask itself.
Value *withoutMask(Value *index, uint64_t mask) {
    using namespace PatternMatch;
    Value *whole = nullptr;
    return match(index, m_ZExtOrSExtOrSelf(m_ZExtOrSelf(m_And(m_Value(whole), m_SpecificInt(mask))))) &&
                   whole->getType()->getIntegerBitWidth() >= 32
               ? whole
               : index;
}

void emitJumpTable(SwitchInst &choice) {
    if (choice.getNumCases() < fewestTableCases || choice.getCondition()->getType()->getIntegerBitWidth() > 64)
        return;
    SetVector<BasicBlock *> targets;
    for (auto option : choice.cases())
        targets.insert(option.getCaseSuccessor());
    auto [low, span] = rangeOf(choice);
    bool suitsBitTests = targets.size() <= 3 && span < 64;
    if (span >= choice.getNumCases() * entriesPerCase || suitsBitTests)
        return;

    BasicBlock &block = *choice.getParent();
    Function &function = *block.getParent();
    bool isExhaustive = isa<UnreachableInst>(choice.getDefaultDest()->front());
    targets.insert(choice.getDefaultDest());
    for (BasicBlock *target : targets)
        addLanding(block, *target);
    std::vector<BasicBlock *> entries(NextPowerOf2(span), choice.getDefaultDest());
    for (auto option : choice.cases())
        entries[(option.getCaseValue()->getValue() - low).getZExtValue()] = option.getCaseSuccessor();

    IRBuilder<> builder(&choice);
    Value *index = low.isZero() ? choice.getCondition() : builder.CreateSub(choice.getCondition(), builder.getInt(low));
    if (isExhaustive)
        index = withoutMask(index, entries.size() - 1);
    index = builder.CreateZExt(index, builder.getInt64Ty());
    if (!isExhaustive) {
        BasicBlock *inRange = BasicBlock::Create(block.getContext(), "", &function, block.getNextNode());
        builder.CreateCondBr(builder.CreateICmpULE(index, builder.getInt64(span)), inRange, choice.getDefaultDest());
        builder.SetInsertPoint(inRange);
    }
    Value *found = emitAssembly(builder, StructType::get(builder.getPtrTy(), builder.getPtrTy()),
                                "andl $$" + Twine(entries.size() - 1) + ", ${0:k}\nleaq " +
                                    emitOffsets(function, entries) + "(%rip), $1\nmovslq ($1,$0,4), $0\naddq $1, $0",
                                "=r,=&r,0,~{flags}", builder.CreateIntToPtr(index, builder.getPtrTy()));
    IndirectBrInst *jump = builder.CreateIndirectBr(builder.CreateExtractValue(found, 0));
    for (BasicBlock *target : SetVector<BasicBlock *>(entries.begin(), entries.end()))
        jump->addDestination(target);
    choice.eraseFromParent();
}

} // namespace

// A label's address becomes its number, from 1, and a computed goto becomes a switch.
void numberLabels(Function &function) {
    SmallVector<BasicBlock *> labelled{nullptr};
    append_range(labelled, make_pointer_range(
                               make_filter_range(function, [](BasicBlock &block) { return block.hasAddressTaken(); })));
    for (BasicBlock &block : make_early_inc_range(function))
        if (auto *jump = dyn_cast<IndirectBrInst>(block.getTerminator()))
            replaceWithSwitch(*jump,
                              dispatchByIndex(jump->getAddress()).value_or(Dispatch{jump->getAddress(), labelled}));
    for (auto [index, block] : enumerate(drop_begin(labelled))) {
        BlockAddress *address = BlockAddress::get(block);
        address->replaceAllUsesWith(ConstantExpr::getIntToPtr(
            ConstantInt::get(Type::getInt64Ty(function.getContext()), index + 1), address->getType()));
        address->destroyConstant();
    }
}

void emitJumpTables(Function &function) {
    EliminateUnreachableBlocks(function);
    for (BasicBlock *block : to_vector(make_pointer_range(function)))
        if (auto *choice = dyn_cast<SwitchInst>(block->getTerminator()))
            emitJumpTable(*choice);
    // Otherwise control would run on into whatever follows.
    for (BasicBlock &block : function)
        if (isa<UnreachableInst>(block.getTerminator()))
            IRBuilder<>(block.getTerminator())
                .CreateIntrinsic(Intrinsic::trap, ArrayRef<Type *>(), ArrayRef<Value *>());
}

} // namespace bailey::confine
