// The accounts of several words as one, so that a CPU checks them side by side.
#ifndef PLUGINS_LEDGER_HOST_PACK_H_
#define PLUGINS_LEDGER_HOST_PACK_H_

#include <algorithm>
#include <type_traits>

#include "plugins/ledger/account.h"
#include "plugins/ledger/host_lanes.h"

namespace atomburn::ledger {

// `Words` is a vector of A's words, or just one.
//
// The check hides behind the atomics only while a thread's packs fit in the nearest cache. So a
// pack keeps just what must be its words' own, and lends it to a Clerk that serves all packs.
template <class A, class Words>
class alignas(std::max(sizeof(Words), alignof(U64))) Pack {
 public:
  using Atomic = ledger::Atomic<A::kOp, typename A::Value, Words>;
  using Clerk = Account<Atomic>;
  static constexpr int kLanes = Atomic::Lanes::kCount;

  // For the terms and the agent of `one`.
  static Clerk ClerkFor(const Account<A>& one) {
    Clerk clerk;
    clerk.bound_ = one.bound_;
    clerk.name_ = one.name_;
    return clerk;
  }

  // Carries on from `one`.
  void Adopt(int lane, const Account<A>& one) {
    EachField(*this, one, [&](auto& mine, const auto& its) { Of(mine, lane) = its; });
  }

  // Hands back what Adopt took, with all that has been settled since, in whole cycles. Counts are
  // only ever added up, so the clerk's are dealt out evenly; this is pack `at` of `count`.
  void Release(int lane, Account<A>& one, Clerk& clerk, size_t at, size_t count) {
    if constexpr (kLanes == 1) {
      one.share_.put_in += share_.sum();
    } else {
      one.share_.put_in += Of(share_.sums, lane);
    }
    const auto dealt = [&](U64 total) { return (total + at) / count; };
    one.operations_ += dealt(clerk.operations_);
    one.surprises_ += dealt(Of(clerk.surprises_, lane));
    if constexpr (!A::kAlwaysChanges) one.effective_ += dealt(Of(clerk.effective_, lane));
    EachField(*this, one, [&](auto& mine, auto& its) { its = Of(mine, lane); });
  }

  LEDGER_INLINE Request<Words> Draw(Clerk& clerk, bool odd_step) {
    LendTo(clerk);
    Request<Words> request = clerk.Draw(odd_step);
    if constexpr (A::kOp == Op::kCas) Clerk::Aim(request, seen_);
    if constexpr (!A::kCounts) random_ = clerk.random_;
    if constexpr (kKeepsTotal) total_ = clerk.total_;
    return request;
  }

  // Returns what the operations left. Bad replies go straight to `account_of(lane)`.
  LEDGER_INLINE Words Settle(Clerk& clerk, const Request<Words>& request, Words replies,
                             const auto& account_of) {
    LendTo(clerk);
    if constexpr (A::kSealed) clerk.bad_reply_ = ~replies;
    seen_ = clerk.Settle(request, replies);
    share_ = clerk.share_;
    if constexpr (A::kNamed) written_ = clerk.written_;
    if constexpr (A::kSealed) {
      auto bad = clerk.bad_reply_ == replies;
      if (Any(bad)) [[unlikely]] {
        for (int lane = 0; lane < kLanes; ++lane) {
          if (Of(bad, lane)) account_of(lane).bad_reply_ = Of(replies, lane);
        }
      }
    }
    return seen_;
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

 private:
  static constexpr bool kKeepsTotal = A::kFloat && !A::kSealed;

  // Unused fields take no room, as long as their types differ.
  template <bool kUsed, class Field, int kTag>
  using If = std::conditional_t<kUsed, Field, std::integral_constant<int, kTag>>;

  LEDGER_INLINE void LendTo(Clerk& clerk) const {
    clerk.share_ = share_;
    EachField(*this, clerk,
              [](const auto& mine, auto& its) __attribute__((always_inline)) { its = mine; });
  }

  LEDGER_INLINE static void EachField(auto& pack, auto& account, const auto& visit) {
    visit(pack.key_, account.key_);
    visit(pack.seen_, account.seen_);
    if constexpr (!A::kCounts) visit(pack.random_, account.random_);
    if constexpr (A::kNamed) visit(pack.written_, account.written_);
    if constexpr (kKeepsTotal) visit(pack.total_, account.total_);
  }

  LEDGER_INLINE static bool Any(auto condition) {
    if constexpr (kLanes == 1) {
      return condition;
    } else {
      return AnyLane(Vector<U64>(condition));
    }
  }

  template <class Field>
  LEDGER_INLINE static auto* Elements(Field& vector) {
    return reinterpret_cast<std::remove_reference_t<decltype(vector[0])>*>(&vector);
  }

  decltype(Clerk::share_) share_{};
  decltype(Clerk::key_) key_{};
  Words seen_{};
  [[no_unique_address]] If<!A::kCounts, typename Clerk::Random, 0> random_{};
  [[no_unique_address]] If<A::kNamed, Words, 1> written_{};
  [[no_unique_address]] If<kKeepsTotal, typename Clerk::Short, 2> total_{};
};

}  // namespace atomburn::ledger

#endif  // PLUGINS_LEDGER_HOST_PACK_H_
