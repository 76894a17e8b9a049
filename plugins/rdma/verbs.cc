#include "plugins/rdma/verbs.h"

#include <fmt/format.h>
#include <infiniband/mlx5dv.h>
#include <netinet/in.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <random>
#include <system_error>
#include <vector>

// Verbs wants unused fields zeroed, and some of its enums start at one.
// NOLINTBEGIN(bugprone-invalid-enum-default-initialization)
namespace atomburn::rdma {
namespace {

using QueuePair = Owned<ibv_qp, ibv_destroy_qp>;

constexpr int kRemoteAccess = IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_REMOTE_READ;

struct PortAddress {
  ibv_gid gid;
  U64 region;
  U32 key;
  ibv_mtu mtu;
  uint16_t lid;
  uint8_t link_layer;
  uint8_t atomics_served;  // At one time, for each queue pair.
};

struct QueuePairAddress {
  U32 number, first_packet;
};

template <class Address, class Fields>
Address Pack(const Fields& fields) {
  static_assert(sizeof(Fields) <= sizeof(Address));
  Address address{};
  std::memcpy(address.data(), &fields, sizeof fields);
  return address;
}

template <class Fields>
Fields Unpack(const auto& address) {
  Fields fields;
  std::memcpy(&fields, address.data(), sizeof fields);
  return fields;
}

[[noreturn]] void Fail(int error, const char* call) {
  const std::string failure = fmt::format("{}: {}", call, std::generic_category().message(error));
  // A limit of zero gives EPERM.
  if (error == ENOMEM || error == EPERM) FailToPin(failure);
  // On Ethernet the kernel looks for the peer while it connects.
  if (error == ETIMEDOUT || error == ENETUNREACH || error == EHOSTUNREACH) {
    throw Unreachable(failure);
  }
  throw std::runtime_error(failure);
}

template <class T>
T* Made(T* object, const char* call) {
  if (object == nullptr) Fail(errno, call);
  return object;
}

bool IsIpv4(const ibv_gid& gid) {
  const auto address = std::bit_cast<in6_addr>(gid);
  return IN6_IS_ADDR_V4MAPPED(&address);
}

uint8_t AtMost255(int count) { return std::min(count, 255); }

class VerbsChannel : public Channel {
 public:
  struct Replies {
    U8* start;
    ledger::Layout layout;
    U32 key;
  };

  VerbsChannel(const Port& port, QueuePair queue_pair, const Replies& replies, bool signal_all)
      : port_(port),
        queue_pair_(std::move(queue_pair)),
        replies_(replies),
        signal_all_(signal_all) {
    ibv_qp_attr init{.qp_state = IBV_QPS_INIT,
                     .qp_access_flags = kRemoteAccess,
                     .pkey_index = port.partition_index,
                     .port_num = port.number};
    Modify(init, IBV_QP_ACCESS_FLAGS | IBV_QP_PKEY_INDEX | IBV_QP_PORT);
  }

  ChannelAddress address() const override {
    return Pack<ChannelAddress>(QueuePairAddress{queue_pair_->qp_num, first_packet_});
  }

  void Connect(const EndpointAddress& endpoint, const ChannelAddress& channel) override {
    peer_ = Unpack<PortAddress>(endpoint);
    const auto peer_queue = Unpack<QueuePairAddress>(channel);
    ibv_qp_attr receive{.qp_state = IBV_QPS_RTR,
                        .path_mtu = std::min(port_.link.active_mtu, peer_.mtu),
                        .rq_psn = peer_queue.first_packet,
                        .dest_qp_num = peer_queue.number,
                        .ah_attr = PathToPeer(),
                        .max_dest_rd_atomic = AtMost255(port_.device.max_qp_rd_atom),
                        .min_rnr_timer = 12};
    Modify(receive, IBV_QP_PATH_MTU | IBV_QP_RQ_PSN | IBV_QP_DEST_QPN | IBV_QP_AV |
                        IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
    ibv_qp_attr send{.qp_state = IBV_QPS_RTS,
                     .sq_psn = first_packet_,
                     .max_rd_atomic = std::min(AtMost255(port_.device.max_qp_init_rd_atom),
                                               peer_.atomics_served),
                     .timeout = kResendExponent,
                     .retry_cnt = kRetries,
                     .rnr_retry = kRetries};
    Modify(send, IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
                     IBV_QP_RNR_RETRY);
  }

  // A request's id is the number of operations that are answered once it completes.
  void Post(std::span<const Operation> batch, int /*bytes*/, size_t slot) override {
    if (requests_.size() < batch.size()) requests_.resize(batch.size());
    for (size_t i = 0; i < batch.size(); ++i) {
      const bool last = i + 1 == batch.size();
      const bool adds = batch[i].op == Op::kAdd;
      auto& [request, reply] = requests_[i];
      reply = Slot(slot + i);
      request.wr_id = ++posted_;
      request.next = last ? nullptr : &requests_[i + 1].first;
      request.sg_list = &reply;
      request.num_sge = 1;
      request.opcode = adds ? IBV_WR_ATOMIC_FETCH_AND_ADD : IBV_WR_ATOMIC_CMP_AND_SWP;
      request.send_flags = last || signal_all_ ? IBV_SEND_SIGNALED : 0;
      request.wr.atomic = {.remote_addr = peer_.region + batch[i].offset,
                           .compare_add = adds ? batch[i].operand : batch[i].expected,
                           .swap = adds ? 0 : batch[i].operand,
                           .rkey = peer_.key};
    }
    Send(requests_.front().first);
  }

  void PostRead() override {
    ibv_sge reply = Slot(0);
    ibv_send_wr request{.wr_id = ++posted_,
                        .sg_list = &reply,
                        .num_sge = 1,
                        .opcode = IBV_WR_RDMA_READ,
                        .send_flags = IBV_SEND_SIGNALED,
                        .wr = {.rdma = {.remote_addr = peer_.region, .rkey = peer_.key}}};
    Send(request);
  }

  size_t Poll() override {
    ibv_wc completions[16];
    const int count = ibv_poll_cq(queue_pair_->send_cq, std::size(completions), completions);
    if (count < 0) throw std::runtime_error("ibv_poll_cq failed; see the kernel's log");
    for (const ibv_wc& completion : std::span(completions, count)) {
      if (completion.status != IBV_WC_SUCCESS) FailOn(completion);
      answered_ = completion.wr_id;
    }
    return posted_ - answered_;
  }

 private:
  [[noreturn]] static void FailOn(const ibv_wc& completion) {
    const std::string failure = fmt::format(
        "{} (vendor error {:#x})", ibv_wc_status_str(completion.status), completion.vendor_err);
    if (completion.status == IBV_WC_RETRY_EXC_ERR) throw Unreachable(failure);
    throw std::runtime_error(failure);
  }

  ibv_ah_attr PathToPeer() const {
    if (peer_.link_layer != port_.link.link_layer) {
      throw Unreachable("one is InfiniBand and the other Ethernet");
    }
    if (IsIpv4(peer_.gid) != IsIpv4(port_.gid.gid)) {
      throw Unreachable("only one has an IPv4 address");
    }
    return {.grh = {.dgid = peer_.gid,
                    .sgid_index = static_cast<uint8_t>(port_.gid.gid_index),
                    .hop_limit = 255},
            .dlid = peer_.lid,
            .is_global = port_.is_ethernet() || (port_.link.flags & IBV_QPF_GRH_REQUIRED) != 0,
            .port_num = port_.number};
  }

  ibv_sge Slot(size_t slot) const {
    return {reinterpret_cast<U64>(replies_.start + replies_.layout.Offset(slot)), sizeof(U64),
            replies_.key};
  }

  void Modify(ibv_qp_attr& attributes, int mask) {
    if (const int error = ibv_modify_qp(queue_pair_.get(), &attributes, mask | IBV_QP_STATE)) {
      Fail(error, "ibv_modify_qp");
    }
  }

  void Send(ibv_send_wr& first) {
    ibv_send_wr* refused = nullptr;
    if (const int error = ibv_post_send(queue_pair_.get(), &first, &refused)) {
      // If the queue pair has failed, a completion says why.
      Poll();
      throw std::system_error(error, std::generic_category(), "ibv_post_send");
    }
  }

  const Port& port_;
  QueuePair queue_pair_;
  Replies replies_;
  bool signal_all_;
  // Random, so that no late packet of an earlier connection fits.
  U32 first_packet_ = std::random_device()() & 0xffffff;
  PortAddress peer_{};
  std::vector<std::pair<ibv_send_wr, ibv_sge>> requests_;
  U64 posted_ = 0;
  U64 answered_ = 0;
};

class VerbsEndpoint : public Endpoint {
 public:
  VerbsEndpoint(const Port& port, const Capacity& capacity, InlineReply inline_reply)
      : Endpoint(capacity),
        port_(port),
        inline_reply_(inline_reply),
        context_(OpenContext(port)),
        domain_(Made(ibv_alloc_pd(context_.get()), "ibv_alloc_pd")),
        region_key_(Register(region_, IBV_ACCESS_LOCAL_WRITE | kRemoteAccess)),
        replies_key_(Register(all_replies(), IBV_ACCESS_LOCAL_WRITE)) {
    while (queues_.size() < capacity.senders) queues_.emplace_back(CreateCompletionQueue());
  }

  U8* region() const override { return region_.data(); }
  Repertoire repertoire() const override { return kStandardAtomics; }

  EndpointAddress address() const override {
    return Pack<EndpointAddress>(
        PortAddress{.gid = port_.gid.gid,
                    .region = reinterpret_cast<U64>(region()),
                    .key = region_key_->rkey,
                    .mtu = port_.link.active_mtu,
                    .lid = port_.link.lid,
                    .link_layer = port_.link.link_layer,
                    .atomics_served = AtMost255(port_.device.max_qp_rd_atom)});
  }

  std::unique_ptr<Channel> Open(size_t sender) override {
    // Only a request that has a completion can have its reply inside one.
    const bool signal_all = inline_reply_.value_or(0) > 0;
    return std::make_unique<VerbsChannel>(
        port_, QueuePair(CreateQueuePair(queues_.at(sender).get())),
        VerbsChannel::Replies{replies(sender), capacity().replies(), replies_key_->lkey},
        signal_all);
  }

 private:
  ibv_mr* Register(const Pages& pages, int access) const {
    return Made(ibv_reg_mr(domain_.get(), pages.data(), pages.size(), access), "ibv_reg_mr");
  }

  ibv_cq* CreateCompletionQueue() const {
    const auto entries = static_cast<U32>(capacity().depth);
    if (!inline_reply_) {
      return Made(ibv_create_cq(context_.get(), entries, nullptr, nullptr, 0), "ibv_create_cq");
    }
    ibv_cq_init_attr_ex standard{.cqe = entries};
    mlx5dv_cq_init_attr extended{.comp_mask = MLX5DV_CQ_INIT_ATTR_MASK_CQE_SIZE,
                                 .cqe_size = static_cast<uint16_t>(inline_reply_ == 64 ? 128 : 64)};
    return ibv_cq_ex_to_cq(
        Made(mlx5dv_create_cq(context_.get(), &standard, &extended), "mlx5dv_create_cq"));
  }

  ibv_qp* CreateQueuePair(ibv_cq* queue) const {
    ibv_qp_init_attr_ex standard{.send_cq = queue,
                                 .recv_cq = queue,
                                 .cap = {.max_send_wr = static_cast<U32>(capacity().depth),
                                         .max_recv_wr = 1,
                                         .max_send_sge = 1,
                                         .max_recv_sge = 1},
                                 .qp_type = IBV_QPT_RC,
                                 .comp_mask = IBV_QP_INIT_ATTR_PD,
                                 .pd = domain_.get()};
    if (!inline_reply_) return Made(ibv_create_qp_ex(context_.get(), &standard), "ibv_create_qp");
    mlx5dv_qp_init_attr extended{.comp_mask = MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS,
                                 .create_flags = inline_reply_ == 0
                                                     ? MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE
                                                     : MLX5DV_QP_CREATE_ALLOW_SCATTER_TO_CQE};
    return Made(mlx5dv_create_qp(context_.get(), &standard, &extended), "mlx5dv_create_qp");
  }

  Port port_;
  InlineReply inline_reply_;
  Pages region_{kRegionBytes};
  Context context_;
  Owned<ibv_pd, ibv_dealloc_pd> domain_;
  Owned<ibv_mr, ibv_dereg_mr> region_key_, replies_key_;
  std::vector<Owned<ibv_cq, ibv_destroy_cq>> queues_;
};

}  // namespace

std::unique_ptr<Endpoint> OpenVerbs(const Port& port, const Capacity& capacity,
                                    InlineReply inline_reply) {
  return std::make_unique<VerbsEndpoint>(port, capacity, inline_reply);
}

}  // namespace atomburn::rdma
// NOLINTEND(bugprone-invalid-enum-default-initialization)
