// Applies the table of libc's functions to a call.
#include "libc/DomainCalls.h"
#include "libc/Table.h"
#include "passes/guard/Accesses.h"

#include <llvm/Analysis/ValueTracking.h>

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

using namespace llvm;

namespace bailey::guard {
namespace {

// Any other number may be a size or an offset, which can equal a protected address.
bool isMadeFromPointer(const Value *number, unsigned depth = 0) {
    constexpr unsigned deepest = 6;
    if (isa<PtrToIntOperator>(number))
        return true;
    if (depth == deepest)
        return false;
    auto isMade = [depth](const Value *part) { return isMadeFromPointer(part, depth + 1); };
    if (const auto *load = dyn_cast<LoadInst>(number); load && isa<AllocaInst>(load->getPointerOperand()))
        return any_of(load->getPointerOperand()->users(), [&](const User *user) {
            return isa<StoreInst>(user) && user->getOperand(1) == load->getPointerOperand() &&
                   isMade(user->getOperand(0));
        });
    if (const auto *difference = dyn_cast<SubOperator>(number))
        return isMade(difference->getOperand(0)) && !isMade(difference->getOperand(1));
    return isa<BinaryOperator, PHINode, SelectInst>(number) && any_of(cast<User>(number)->operand_values(), isMade);
}

class LibcAccesses {
public:
    LibcAccesses(CallBase &call, Collector &collector, unsigned first)
        : call(call), collector(collector), builder(&call), first(first) {}

    void collect(const ArgumentUse &use) {
        // An old-style declaration, or the program's own function with libc's name, may not fit the row.
        bool isRest = use.shape == Shape::Pointers || use.shape == Shape::Words;
        if (!checks(collector.mode, use.direction) ||
            !(isRest || (isWord(use.argument) && fits(use.count) && fits(use.factor))))
            return;
        switch (use.shape) {
        case Shape::Start:
            return collectStart(use);
        case Shape::UpTo:
            return addStart(use, builder.CreateIsNotNull(argument(use.count)), countedExtent(use));
        case Shape::Elements:
            return add(use, extent(use), use.direction);
        case Shape::Stream:
            return collectStream(use);
        case Shape::Pointee:
            return ask("__bailey_guard_pointee", use,
                       {pointer(use.argument), builder.getInt64(use.offset), pointerOrNull(use.count),
                        builder.getInt64(use.countOffset)});
        case Shape::Tokens: {
            Value *null = pointerOrNull(ArgumentUse::none);
            Value *resumes =
                use.count == ArgumentUse::none ? builder.getTrue() : builder.CreateIsNull(argument(use.count));
            return ask("__bailey_guard_tokens", use, {builder.CreateSelect(resumes, pointer(use.argument), null)});
        }
        case Shape::Vectors:
            return ask("__bailey_guard_vectors", use, {pointer(use.argument), number(use.count)});
        case Shape::Messages:
            return ask("__bailey_guard_messages", use, {pointer(use.argument), number(use.count)});
        case Shape::Strings:
            return ask("__bailey_guard_strings", use, {pointer(use.argument)});
        case Shape::Fcntl:
            return collectFcntl(use);
        case Shape::Ioctl:
            return collectIoctl(use);
        case Shape::Pointers:
        case Shape::Words:
            return collectRest(use);
        case Shape::Scan:
            // The call that is left is one with a constant format, or a thunk's: see routeFormattedCalls.
            if (call.getFunctionType()->isVarArg())
                collectRest({static_cast<uint8_t>(use.argument + 1), Direction::Write, Shape::Pointers});
            return;
        case Shape::Print:
        case Shape::Untouched:
            return;
        }
    }

private:
    Value *argument(unsigned position) const { return call.getArgOperand(first + position); }
    bool fits(unsigned position) const {
        return position == ArgumentUse::none ||
               (first + position < call.arg_size() && argument(position)->getType()->isIntOrPtrTy());
    }
    bool isWord(unsigned position) const {
        return fits(position) && (argument(position)->getType()->isPointerTy() ||
                                  argument(position)->getType()->isIntegerTy(8 * wordBytes));
    }

    Value *pointer(unsigned position) {
        Value *value = argument(position);
        return value->getType()->isPointerTy() ? value : builder.CreateIntToPtr(value, builder.getPtrTy());
    }
    Value *pointerOrNull(unsigned position) {
        return position == ArgumentUse::none ? ConstantPointerNull::get(builder.getPtrTy()) : pointer(position);
    }
    Value *number(unsigned position) {
        if (position == ArgumentUse::none)
            return builder.getInt64(1);
        Value *value = argument(position);
        return value->getType()->isPointerTy() ? builder.CreatePtrToInt(value, builder.getInt64Ty())
                                               : builder.CreateSExtOrTrunc(value, builder.getInt64Ty());
    }

    // A product that wraps is as large as can be, and not small.
    Value *extent(const ArgumentUse &use) {
        Value *count = number(use.count);
        if (use.isSigned || (use.count != ArgumentUse::none && argument(use.count)->getType()->isIntegerTy(32)))
            count = builder.CreateSelect(builder.CreateIsNeg(count), builder.getInt64(0), count);
        Value *size = use.factor == ArgumentUse::none ? builder.getInt64(use.unit) : number(use.factor);
        if (size == builder.getInt64(1))
            return count;
        Value *product = builder.CreateBinaryIntrinsic(Intrinsic::umul_with_overflow, count, size);
        return builder.CreateSelect(builder.CreateExtractValue(product, 1), builder.getInt64(UINT64_MAX),
                                    builder.CreateExtractValue(product, 0));
    }

    void collectStream(const ArgumentUse &use) {
        StringRef mode;
        bool onlyReads =
            getConstantStringInfo(argument(use.factor), mode) && mode.starts_with("r") && !mode.contains('+');
        add(use, number(use.count), onlyReads ? Direction::Read : Direction::Write);
    }

    void collectFcntl(const ArgumentUse &use) {
        Value *command = builder.CreateTrunc(number(use.count), builder.getInt32Ty());
        auto isOneOf = [&](std::initializer_list<unsigned> commands) {
            Value *found = builder.getFalse();
            for (unsigned each : commands)
                found = builder.CreateOr(builder.CreateICmpEQ(command, builder.getInt32(each)), found);
            return found;
        };
        addIf(use, isOneOf({F_GETLK, F_OFD_GETLK, F_GETOWN_EX, F_GET_RW_HINT, F_GET_FILE_RW_HINT}), Direction::Write);
        if (checks(collector.mode, Direction::Read))
            addIf(
                use,
                isOneOf({F_SETLK, F_SETLKW, F_OFD_SETLK, F_OFD_SETLKW, F_SETOWN_EX, F_SET_RW_HINT, F_SET_FILE_RW_HINT}),
                Direction::Read);
    }

    // Old requests do not encode a direction, and count as writes.
    void collectIoctl(const ArgumentUse &use) {
        Value *encoded = builder.CreateAnd(builder.CreateLShr(number(use.count), _IOC_DIRSHIFT), _IOC_DIRMASK);
        Value *onlyReads = builder.CreateICmpEQ(encoded, builder.getInt64(_IOC_WRITE));
        addIf(use, builder.CreateNot(onlyReads), Direction::Write);
        addIf(use, onlyReads, Direction::Read);
    }

    void collectRest(ArgumentUse use) {
        for (; first + use.argument < std::min<unsigned>(call.arg_size(), ArgumentUse::none); use.argument++)
            if (argument(use.argument)->getType()->isPointerTy() ||
                (use.shape == Shape::Words && isWord(use.argument) && isMadeFromPointer(argument(use.argument))))
                addStart(use, nullptr, builder.getInt64(BAILEY_GUARD_UNBOUNDED));
    }

    // The string functions write as much as their strings say, and a terminator.
    void collectStart(const ArgumentUse &use) {
        StringRef name = LibcName(call.getCalledOperand()->getName()).base;
        bool appends = name == "strcat" || name == "strncat";
        bool copies = appends || name == "strcpy" || name == "stpcpy";
        // The runtime measures what sprintf will write, along with its format.
        if (use.argument == 0 && isUnboundedPrint(name))
            return addStart(use, nullptr, nullptr);
        if (use.argument != 0 || !((copies && isWord(1)) || name == "strtok_r"))
            return addStart(use, nullptr, objectExtent(use, name));
        Access *access = collector.add(call, pointer(0), builder.getInt64(1), use.direction, Certainty::Possible);
        if (!access)
            return;
        Value *unlimited = builder.getInt64(INT64_MAX);
        access->extent = builder.getInt64(1);
        if (appends || !copies)
            access->strings.emplace_back(pointer(0), unlimited);
        if (copies)
            access->strings.emplace_back(pointer(1), name == "strncat" && fits(2) ? number(2) : unlimited);
    }

    // A pointer to characters, to void or to a socket address says nothing of the length.
    Value *objectExtent(const ArgumentUse &use, StringRef name) {
        bool isText = use.objectBytes <= 1 || name.starts_with("wc") || name.contains("wprintf");
        bool isAddress = use.objectBytes == sizeof(sockaddr) && (name.starts_with("accept") || name == "recvfrom");
        return builder.getInt64(isText || isAddress ? BAILEY_GUARD_UNBOUNDED : use.objectBytes);
    }

    Value *countedExtent(const ArgumentUse &use) {
        if (!collector.forDomains || use.direction == Direction::Read)
            return nullptr;
        Value *count = builder.CreateBinaryIntrinsic(Intrinsic::umin, number(use.count), builder.getInt64(UINT32_MAX));
        return builder.CreateMul(count, builder.getInt64(std::max(use.objectBytes, 1U)));
    }

    void addStart(const ArgumentUse &use, Value *condition, Value *extent) {
        if (condition == builder.getFalse())
            return;
        if (Access *access = collector.add(call, pointer(use.argument), builder.getInt64(1), use.direction,
                                           Certainty::Possible, condition))
            access->extent = extent;
    }

    void add(const ArgumentUse &use, Value *size, Direction direction) {
        collector.add(call, pointer(use.argument), size, direction, Certainty::Possible);
    }
    void addIf(ArgumentUse use, Value *condition, Direction direction) {
        use.direction = direction;
        addStart(use, condition, builder.getInt64(BAILEY_GUARD_UNBOUNDED));
    }
    void ask(StringRef name, const ArgumentUse &use, ArrayRef<Value *> arguments) {
        collector.askRuntime(call, name, arguments, use.direction);
    }

    CallBase &call;
    Collector &collector;
    IRBuilder<> builder;
    unsigned first; // the position of the argument that the table calls 0
};

} // namespace

void collectLibcCall(CallBase &call, Collector &collector) {
    const auto *callee = dyn_cast<Function>(call.getCalledOperand());
    if (!callee)
        return;
    ArgumentUses uses = libcUses(*callee);
    unsigned first = 0;
    if (!uses.empty() && callee->getName() == "syscall" && call.arg_size() > 0) {
        const auto *number = dyn_cast<ConstantInt>(call.getArgOperand(0));
        if (std::optional<ArgumentUses> row = number ? systemCallUses(number->getZExtValue()) : std::nullopt) {
            uses = *row;
            first = 1;
        }
    }
    DomainRule rule = collector.forDomains ? domainRuleOf(*callee) : DomainRule::Refused;
    bool isCxx = rule == DomainRule::WritesArguments || rule == DomainRule::WritesFirst;
    if (isCxx)
        for (unsigned index = 0; index < (rule == DomainRule::WritesFirst ? 1 : call.arg_size()); index++)
            if (index < call.arg_size() && call.getArgOperand(index)->getType()->isPointerTy())
                uses.push_back({static_cast<uint8_t>(index), Direction::Write});
    size_t before = collector.accesses.size();
    LibcAccesses accesses(call, collector, first);
    for (const ArgumentUse &use : uses)
        accesses.collect(use);
    for (Access &access : drop_begin(collector.accesses, before)) {
        access.isCheckedInDomain = rule == DomainRule::Stateless || isCxx;
        access.isOnlyForDomains = isCxx;
    }
}

} // namespace bailey::guard
