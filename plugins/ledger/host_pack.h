// The accounts of several words as one, so that a CPU checks them side by side.
#ifndef PLUGINS_LEDGER_HOST_PACK_H_
#define PLUGINS_LEDGER_HOST_PACK_H_

#include <algorithm>
#include <type_traits>

#include "plugins/ledger/account.h"
#include "plugins/ledger/host_lanes.h"

namespace atomburn::ledger {

// `Words` is a vector of A's words, or just one.
template <class A, class Words>
class alignas(std::max(sizeof(Words), alignof(U64))) Pack {
 public:
  using Atomic = ledger::Atomic<A::kOp, typename A::Value, Words>;
  static constexpr int kLanes = Atomic::Lanes::kCount;

  // Carries on from `one`, whose terms and agent all lanes share.
  void Adopt(int lane, const Account<A>& one) {
    account.bound_ = one.bound_;
    account.name_ = one.name_;
    EachField(account, one, [&](auto& mine, const auto& its) { Of(mine, lane) = its; });
  }

  // Hands back what Adopt took, with all that has been settled since.
  void Release(int lane, Account<A>& one) {
    if constexpr (kLanes == 1) {
      one.share_.put_in += account.share_.sum();
    } else {
      one.share_.put_in += Of(account.share_.sums, lane);
    }
    one.operations_ += account.operations_;
    one.beat_ += account.beat_;
    EachField(account, one, [&](auto& mine, auto& its) { its = Of(mine, lane); });
  }

  // One word's part of a field.
  template <class Field>
  LEDGER_INLINE static auto& Of(Field& field, int lane) {
    if constexpr (kLanes == 1) {
      return field;
    } else if constexpr (std::is_class_v<Field>) {
      return Elements(lane % 2 == 0 ? field.even : field.odd)[lane / 2];
    } else {
      return Elements(field)[lane * (sizeof(field) / sizeof(field[0]) / kLanes)];
    }
  }

  Account<Atomic> account;

 private:
  static void EachField(auto& many, auto& one, const auto& visit) {
    const auto used = [&]<class Field>(Field& mine, auto& its) {
      if constexpr (!std::is_empty_v<Field>) visit(mine, its);
    };
    used(many.key_, one.key_);
    used(many.random_, one.random_);
    used(many.seen_, one.seen_);
    used(many.surprises_, one.surprises_);
    used(many.effective_, one.effective_);
    used(many.bad_reply_, one.bad_reply_);
    used(many.written_, one.written_);
    used(many.total_, one.total_);
  }

  template <class Field>
  LEDGER_INLINE static auto* Elements(Field& vector) {
    return reinterpret_cast<std::remove_reference_t<decltype(vector[0])>*>(&vector);
  }
};

}  // namespace atomburn::ledger

#endif  // PLUGINS_LEDGER_HOST_PACK_H_
