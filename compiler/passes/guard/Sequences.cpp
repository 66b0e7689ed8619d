#include "passes/guard/Sequences.h"

#include "passes/Support.h"

using namespace llvm;

namespace bailey::guard {
namespace {

constexpr unsigned vectorRegisters = 32;

// What a function that keeps the integer registers may change.
const std::string &clobbers() {
    static const std::string list = [] {
        std::string all = "~{memory},~{flags}";
        for (unsigned index = 0; index < vectorRegisters; index++)
            all += ",~{xmm" + std::to_string(index) + "}";
        return all;
    }();
    return list;
}

// A plain shift would be shared with a check before a call, and miss a pointer damaged while saved on the stack.
Value *arenaOf(IRBuilderBase &builder, Value *address) {
    return emitAssembly(builder, builder.getInt64Ty(), "shrq $$" + Twine(BAILEY_ARENA_SHIFT) + ", $0", "=r,0,~{flags}",
                        builder.CreatePtrToInt(address, builder.getInt64Ty()), /*hasEffects=*/true);
}

Value *lacksFlags(IRBuilderBase &builder, Value *arena, unsigned flags, bool isVolatile = false) {
    Value *entry = builder.CreateIntToPtr(builder.CreateAdd(arena, builder.getInt64(BAILEY_GUARD_TABLE)),
                                          builder.getPtrTy(gsAddressSpace));
    return builder.CreateIsNull(builder.CreateAnd(builder.CreateLoad(builder.getInt8Ty(), entry, isVolatile), flags));
}

} // namespace

Value *isUnflagged(IRBuilderBase &builder, Value *address, Direction direction, Certainty certainty) {
    Value *arena = arenaOf(builder, address);
    // Where the access is certain, an address beyond the table faults either way.
    if (certainty != Certainty::Happens && certainty != Certainty::Follows)
        arena = builder.CreateAnd(arena, UINT16_MAX);
    return lacksFlags(builder, arena, static_cast<unsigned>(direction));
}

// Read afresh for each check, as is the current arena, since a domain could overwrite a copy on its stack.
Value *haveNoDomains(IRBuilderBase &builder) {
    return lacksFlags(builder, builder.getInt64(0), BAILEY_GUARD_DOMAIN_WRITE, /*isVolatile=*/true);
}

Value *currentArena(IRBuilderBase &builder) {
    return emitAssembly(builder, builder.getInt64Ty(),
                        "movq __bailey_domain_arena@GOTTPOFF(%rip), $0\n\tmovl %fs:($0), ${0:k}", "=r", {},
                        /*hasEffects=*/true);
}

Value *isInOwnArena(IRBuilderBase &builder, Value *address) {
    Value *arena = arenaOf(builder, address);
    return builder.CreateICmpEQ(arena, currentArena(builder));
}

Value *isReadableInDomain(IRBuilderBase &builder, Value *address) {
    return lacksFlags(builder, builder.CreateAnd(arenaOf(builder, address), UINT16_MAX),
                      BAILEY_GUARD_READ | BAILEY_GUARD_DOMAIN_READ);
}

// A real call would claim registers for its arguments, which the code around it pays for even if it never runs.
// runtime/guard/entries.S has the convention.
void askToJudge(IRBuilderBase &builder, Direction direction, Value *address, Value *size, Constant *site) {
    StringRef entry = direction == Direction::Write ? "__bailey_guard_write_pushed" : "__bailey_guard_read_pushed";
    emitAssembly(
        builder, builder.getVoidTy(),
        "pushq $0\n\tpushq $1\n\tcallq *" + entry + "@GOTPCREL(%rip)\n\t.byte 0x0f, 0x1f, 0x80\n\t.long ${2:c} - . - 4",
        (isa<ConstantInt>(size) && cast<ConstantInt>(size)->getValue().isIntN(31) ? "r,i,s," : "r,r,s,") + clobbers(),
        {address, size, site}, /*hasEffects=*/true);
    // The back end does not know that this is a call.
    Function &function = *builder.GetInsertBlock()->getParent();
    function.addFnAttr(Attribute::NoRedZone);
    keepOwnFrame(function);
}

} // namespace bailey::guard
