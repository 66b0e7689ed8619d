#include "passes/slots/Vouchers.h"

#include "passes/Support.h"
#include "passes/slots/Slots.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Support/xxhash.h>

using namespace llvm;

namespace bailey {
namespace {

bool isStore(Mark mark) {
    return mark == Mark::Store || mark == Mark::Assign || mark == Mark::StoreRelaxed;
}

class VoucherReplacer {
public:
    VoucherReplacer(ArrayRef<MarkerCall> markers, Descriptions &descriptions)
        : markers(markers), descriptions(descriptions) {
        for (const auto &[call, marker] : markers)
            markerFor[call] = &marker;
    }

    void run() {
        for (const auto &[call, marker] : markers)
            checkIfSource(call, marker);
        followThroughExpressions();
        for (auto &[value, vouched] : followed)
            guardUnmarkedUses(value, vouched);
        for (const auto &[call, marker] : markers)
            useIfConsumer(call, marker);
        for (const auto &[call, marker] : markers)
            removeMarker(*call);
    }

private:
    struct Vouched {
        Value *voucher;
        const Site *site;
    };

    void checkIfSource(CallInst *call, const Marker &marker) {
        IRBuilder<> builder(call);
        Value *value = call->getArgOperand(0);
        if (marker.mark == Mark::Arrival) {
            followed[call] = {emitEvent(builder, Event::Receive, {value, builder.getInt64(0)}), &marker.site};
            return;
        }
        bool forCall = marker.mark == Mark::LoadForCall;
        auto *load = dyn_cast<LoadInst>(value);
        bool isExact = marker.reason.empty();
        if ((!forCall && marker.mark != Mark::LoadForPass) || (isExact && (!load || load->getPointerAddressSpace())))
            return;
        Value *site = descriptions.of(marker.site);
        Value *result = isExact ? emitEvent(builder, forCall ? Event::CheckCall : Event::CheckPass,
                                            {load->getPointerOperand(), value, site})
                                : emitEvent(builder, forCall ? Event::EntryCall : Event::EntryPass, {value, site});
        if (forCall)
            call->setArgOperand(0, result);
        else
            followed[call] = {result, &marker.site};
    }

    Value *voucherOf(Value *value) const {
        const auto *found = followed.find(value);
        return found == followed.end() ? value : found->second.voucher;
    }

    // Within one expression, a value goes on through ?: and as the value of an assignment.
    void followThroughExpressions() {
        SmallVector<std::pair<PHINode *, PHINode *>> choices;
        for (size_t index = 0; index < followed.size(); index++) {
            auto [value, vouched] = *(followed.begin() + index);
            for (User *user : to_vector(value->users())) {
                const Marker *marker = markerFor.lookup(user);
                if (followed.contains(user))
                    continue;
                if (marker && isStore(marker->mark)) {
                    followed[user] = vouched;
                } else if (auto *choice = dyn_cast<PHINode>(user)) {
                    choices.emplace_back(choice, IRBuilder<>(choice).CreatePHI(choice->getType(), 2));
                    followed[user] = {choices.back().second, vouched.site};
                }
            }
        }
        for (auto [choice, twin] : choices)
            for (unsigned index = 0; index < choice->getNumIncomingValues(); index++)
                twin->addIncoming(voucherOf(choice->getIncomingValue(index)), choice->getIncomingBlock(index));
    }

    void guardUnmarkedUses(Value *value, Vouched vouched) {
        const Marker *own = markerFor.lookup(value);
        for (Use *use : to_vector(make_pointer_range(value->uses()))) {
            auto *user = cast<Instruction>(use->getUser());
            const Marker *marker = markerFor.lookup(user);
            IRBuilder<> builder(user);
            if (isCalled(*use) || (marker && (marker->mark == Mark::LibcCallee || marker->mark == Mark::LoadForCall))) {
                // No list relaxes the comparison with a voucher.
                use->set(emitEvent(builder, Event::LocalCall,
                                   {value, vouched.voucher, descriptions.of(vouched.site->withoutNames())}));
                continue;
            }
            bool isFollowed = (marker && marker->mark != Mark::LoadForPass) || isa<PHINode, ICmpInst>(user) ||
                              eventOf(user) || (own && isStore(own->mark) && isa<StoreInst>(user));
            if (!isFollowed)
                emitEvent(builder, Event::Part, {value, vouched.voucher, descriptions.of(*vouched.site)});
        }
    }

    void useIfConsumer(CallInst *call, const Marker &marker) {
        IRBuilder<> builder(call);
        Value *value = call->getArgOperand(0);
        Value *voucher = voucherOf(value);
        auto site = [&] { return descriptions.of(marker.site); };
        switch (marker.mark) {
        case Mark::StoreRelaxed:
            emitEvent(builder, Event::Part, {value, voucher, site()});
            [[fallthrough]];
        case Mark::Store:
        case Mark::Assign:
            for (StoreInst *store : storesOf(call)) {
                builder.SetInsertPoint(store);
                emitEvent(builder, Event::Define, {store->getPointerOperand(), voucher});
                builder.SetInsertPoint(store->getNextNode());
                if (marker.mark == Mark::Assign)
                    emitEvent(builder, Event::ConfirmStore, {store->getPointerOperand()});
            }
            break;
        case Mark::Argument:
            sendArgument(call, voucher, marker);
            break;
        case Mark::Result:
            call->setArgOperand(0, send(builder, value, voucher, builder.getInt64(0)));
            if (voucher != value)
                emitEvent(builder, Event::HandBack,
                          {numberOf(*call->getFunction()), value, voucher, builder.getInt64(0), site()});
            break;
        case Mark::AsData:
            if (!isOnlyCompared(call))
                emitEvent(builder, Event::TurnIntoData, {value, voucher, site()});
            break;
        case Mark::LibcCallee:
            call->setArgOperand(0, emitEvent(builder, Event::StandIn, {value}));
            break;
        default:
            break;
        }
    }

    static bool isOnlyCompared(const Value *value) {
        return all_of(value->users(), [](const User *user) {
            return isa<ICmpInst>(user) || (isa<PtrToIntInst>(user) && isOnlyCompared(user));
        });
    }

    // A good pointer is sent too, which removes any earlier doubt of it that no function received.
    static Value *send(IRBuilderBase &builder, Value *value, Value *voucher, Value *position) {
        Value *sent =
            isa<ConstantPointerNull>(value) ? value : emitEvent(builder, Event::Send, {value, voucher, position});
        return voucher == value ? value : sent;
    }

    // Just before the call, since another argument may hold a call that is passed the same function.
    void sendArgument(CallInst *call, Value *voucher, const Marker &marker) {
        Value *value = call->getArgOperand(0);
        auto *receiver = call->hasOneUse() ? dyn_cast<CallBase>(call->user_back()) : nullptr;
        if (receiver && markerOf(receiver))
            receiver = nullptr;
        IRBuilder<> builder(receiver ? receiver : cast<Instruction>(call));
        Value *position = builder.getInt64(BAILEY_POSITION(receiver ? marker.argument : 0, 0));
        if (receiver)
            receiver->replaceUsesOfWith(call, send(builder, value, voucher, position));
        else
            call->setArgOperand(0, send(builder, value, voucher, position));
        if (receiver && mayBeForeign(*receiver))
            emitEvent(builder, Event::HandOver,
                      {receiver->getCalledOperand(), value, voucher, position, descriptions.of(marker.site)});
    }

    ArrayRef<MarkerCall> markers;
    Descriptions &descriptions;
    DenseMap<const Value *, const Marker *> markerFor;
    MapVector<Value *, Vouched> followed;
};

} // namespace

bool isAboutVouchers(Mark mark) {
    return mark <= Mark::LibcCallee;
}

void voucherMarkersToEvents(ArrayRef<MarkerCall> markers, Descriptions &descriptions) {
    VoucherReplacer(markers, descriptions).run();
}

bool isVoucherOf(const Value *voucher, const Value *value) {
    std::optional<Event> event = eventOf(voucher);
    return event &&
           is_contained({Event::CheckPass, Event::EntryPass, Event::LocalPass, Event::Receive, Event::CheckMember,
                         Event::LocalMember},
                        *event) &&
           checkedValue(cast<CallInst>(voucher)) == value;
}

Constant *numberOf(const Function &function) {
    return ConstantInt::get(Type::getInt64Ty(function.getContext()), xxh3_64bits(function.getName()));
}

} // namespace bailey
