#include "plugins/rdma/ucx.h"

#include <ucs/config/global_opts.h>

#include <bit>
#include <vector>

#include "plugins/rdma/ucx_domain.h"

namespace atomburn::rdma {
namespace {

constexpr std::pair<Op, uct_atomic_op_t> kOperations[] = {
    {Op::kAdd, UCT_ATOMIC_OP_ADD},       {Op::kAnd, UCT_ATOMIC_OP_AND},
    {Op::kOr, UCT_ATOMIC_OP_OR},         {Op::kXor, UCT_ATOMIC_OP_XOR},
    {Op::kExchange, UCT_ATOMIC_OP_SWAP}, {Op::kCas, UCT_ATOMIC_OP_CSWAP}};

constexpr auto kOpcodes = [] {
  std::array<uct_atomic_op_t, ledger::kOpCount> opcodes{};
  for (const auto& [op, opcode] : kOperations) opcodes[static_cast<size_t>(op)] = opcode;
  return opcodes;
}();

Repertoire RepertoireOf(const UcxInterface& interface) {
  const auto& offered = interface.attributes.cap;
  Repertoire repertoire;
  for (const auto& [op, opcode] : kOperations) {
    repertoire.on_32_bits[static_cast<size_t>(op)] = offered.atomic32.fop_flags & UCS_BIT(opcode);
    repertoire.on_64_bits[static_cast<size_t>(op)] = offered.atomic64.fop_flags & UCS_BIT(opcode);
  }
  return repertoire;
}

struct InterfaceAddress {
  U64 region;
  U8 device[96], iface[140], key[140];
};

template <class T>
T* As(auto* bytes) {
  return reinterpret_cast<T*>(bytes);
}

class UcxChannel : public Channel {
 public:
  UcxChannel(const UcxDomain& domain, const UcxInterface& interface, U8* replies,
             const ledger::Layout& slots)
      : domain_(domain), interface_(interface), replies_(replies), slots_(slots) {
    if (!domain.is_shared_memory()) Create({.field_mask = UCT_EP_PARAM_FIELD_IFACE});
  }

  ~UcxChannel() override {
    // The failure is reported already, and UCX would warn of each operation that it cut off.
    if (unanswered_.count > 1) ucs_global_opts_set_value("LOG_LEVEL", "error");
    ep_.reset();
    if (key_) uct_rkey_release(domain_.component(), &*key_);
  }

  ChannelAddress address() const override {
    ChannelAddress address{};
    if (ep_) CheckUcx(uct_ep_get_address(ep_.get(), As<uct_ep_addr_t>(&address)), "ep address");
    return address;
  }

  void Connect(const EndpointAddress& endpoint, const ChannelAddress& channel) override {
    const auto peer = std::bit_cast<InterfaceAddress>(endpoint);
    const auto* device = As<const uct_device_addr_t>(peer.device);
    const auto* iface = As<const uct_iface_addr_t>(peer.iface);
    if (domain_.is_shared_memory()) {
      Create({.field_mask = UCT_EP_PARAM_FIELD_IFACE | UCT_EP_PARAM_FIELD_DEV_ADDR |
                            UCT_EP_PARAM_FIELD_IFACE_ADDR,
              .dev_addr = device,
              .iface_addr = iface});
    } else if (uct_iface_is_reachable(interface_.iface.get(), device, iface) == 0) {
      throw Unreachable("UCX finds no route");
    } else {
      CheckUcx(uct_ep_connect_to_ep(ep_.get(), device, As<const uct_ep_addr_t>(&channel)),
               "uct_ep_connect_to_ep");
    }
    uct_rkey_bundle_t key{};
    CheckUcx(uct_rkey_unpack(domain_.component(), peer.key, &key), "uct_rkey_unpack");
    key_ = key;
    region_ = peer.region;
  }

  void Post(std::span<const Operation> batch, int bytes, size_t slot) override {
    U8* reply = replies_ + slots_.Offset(slot);
    for (const Operation& operation : batch) {
      Start([&] { return Issue(operation, bytes, reply); });
      reply += slots_.stride;
    }
  }

  void PostRead() override {
    Start([&] {
      return uct_ep_get_bcopy(
          ep_.get(), [](void*, const void*, size_t) {}, nullptr, sizeof(U64), region_, key_->rkey,
          &unanswered_);
    });
  }

  size_t Poll() override {
    if (unanswered_.count > 1) uct_worker_progress(interface_.worker.get());
    CheckUcx(unanswered_.status, "a completion failed");
    return unanswered_.count - 1;
  }

 private:
  void Create(uct_ep_params_t parameters) {
    parameters.iface = interface_.iface.get();
    uct_ep_h ep = nullptr;
    domain_.CheckPinning(uct_ep_create(&parameters, &ep), "uct_ep_create");
    ep_.reset(ep);
  }

  ucs_status_t Issue(const Operation& operation, int bytes, U8* reply) {
    const auto& [operand, expected, offset, op] = operation;
    const U64 word = region_ + offset;
    if (op == Op::kCas) {
      return bytes == 4 ? uct_ep_atomic_cswap32(ep_.get(), expected, operand, word, key_->rkey,
                                                As<uint32_t>(reply), &unanswered_)
                        : uct_ep_atomic_cswap64(ep_.get(), expected, operand, word, key_->rkey,
                                                As<uint64_t>(reply), &unanswered_);
    }
    const uct_atomic_op_t opcode = kOpcodes[static_cast<size_t>(op)];
    return bytes == 4 ? uct_ep_atomic32_fetch(ep_.get(), opcode, operand, As<uint32_t>(reply), word,
                                              key_->rkey, &unanswered_)
                      : uct_ep_atomic64_fetch(ep_.get(), opcode, operand, As<uint64_t>(reply), word,
                                              key_->rkey, &unanswered_);
  }

  void Start(const auto& issue) {
    ucs_status_t status = issue();
    if (status == UCS_OK) return;
    while (status == UCS_ERR_NO_RESOURCE && unanswered_.count > 1) {
      Await(unanswered_.count - 2);
      status = issue();
    }
    if (status == UCS_ERR_NO_MEMORY || status == UCS_ERR_NO_RESOURCE) {
      FailToPin("UCX has no buffer for a reply");
    }
    if (status != UCS_INPROGRESS) return CheckUcx(status, "posting an operation");
    ++unanswered_.count;
  }

  const UcxDomain& domain_;
  const UcxInterface& interface_;
  U8* replies_;
  ledger::Layout slots_;
  // One completion serves all operations. Its count is one too high, so that it never fires.
  uct_completion_t unanswered_{.func = [](uct_completion_t*) {}, .count = 1, .status = UCS_OK};
  Owned<uct_ep, uct_ep_destroy> ep_;
  std::optional<uct_rkey_bundle_t> key_;
  U64 region_ = 0;
};

// An adapter registers memory. The shared-memory transport can reach only what it allocated.
class Region {
 public:
  explicit Region(const UcxDomain& domain) : md_(domain.md()) {
    if (domain.is_shared_memory()) {
      const uct_alloc_method_t method = UCT_ALLOC_METHOD_MD;
      const uct_mem_alloc_params_t parameters{.field_mask = UCT_MEM_ALLOC_PARAM_FIELD_FLAGS |
                                                            UCT_MEM_ALLOC_PARAM_FIELD_MDS |
                                                            UCT_MEM_ALLOC_PARAM_FIELD_MEM_TYPE,
                                              .flags = kAccess,
                                              .mem_type = UCS_MEMORY_TYPE_HOST,
                                              .mds = {&md_, 1}};
      CheckUcx(uct_mem_alloc(kRegionBytes, &method, 1, &parameters, &memory_), "uct_mem_alloc");
      return;
    }
    memory_.address = pages_.emplace(kRegionBytes).data();
    domain.CheckPinning(uct_md_mem_reg(md_, data(), kRegionBytes, kAccess, &memory_.memh),
                        "uct_md_mem_reg");
  }
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region() { pages_ ? uct_md_mem_dereg(md_, key()) : uct_mem_free(&memory_); }

  U8* data() const { return static_cast<U8*>(memory_.address); }
  uct_mem_h key() const { return memory_.memh; }

 private:
  static constexpr unsigned kAccess =
      UCT_MD_MEM_ACCESS_REMOTE_ATOMIC | UCT_MD_MEM_ACCESS_REMOTE_GET;

  uct_md_h md_;
  std::optional<Pages> pages_;
  uct_allocated_memory_t memory_{};
};

class UcxEndpoint : public Endpoint {
 public:
  UcxEndpoint(const Port* port, const Capacity& capacity, InlineReply inline_reply)
      : Endpoint(capacity), domain_(port), region_(domain_) {
    while (interfaces_.size() < capacity.senders) {
      interfaces_.push_back(domain_.OpenInterface(capacity.depth, inline_reply));
    }
  }

  U8* region() const override { return region_.data(); }
  Repertoire repertoire() const override { return RepertoireOf(interfaces_.front()); }

  EndpointAddress address() const override {
    InterfaceAddress address{.region = reinterpret_cast<U64>(region())};
    const uct_iface_attr_t& sizes = interfaces_.front().attributes;
    uct_md_attr_t domain{};
    CheckUcx(uct_md_query(domain_.md(), &domain), "uct_md_query");
    if (sizes.device_addr_len > sizeof address.device ||
        sizes.iface_addr_len > sizeof address.iface || sizes.ep_addr_len > sizeof(ChannelAddress) ||
        domain.rkey_packed_size > sizeof address.key) {
      throw std::runtime_error("UCX's addresses are longer than atomburn allows for");
    }
    uct_iface_h iface = interfaces_.front().iface.get();
    CheckUcx(uct_iface_get_device_address(iface, As<uct_device_addr_t>(address.device)),
             "uct_iface_get_device_address");
    if (sizes.iface_addr_len > 0) {
      CheckUcx(uct_iface_get_address(iface, As<uct_iface_addr_t>(address.iface)),
               "uct_iface_get_address");
    }
    CheckUcx(uct_md_mkey_pack(domain_.md(), region_.key(), address.key), "uct_md_mkey_pack");
    return std::bit_cast<EndpointAddress>(address);
  }

  std::unique_ptr<Channel> Open(size_t sender) override {
    return std::make_unique<UcxChannel>(domain_, interfaces_.at(sender), replies(sender),
                                        capacity().replies());
  }

 private:
  UcxDomain domain_;
  Region region_;
  std::vector<UcxInterface> interfaces_;
};

}  // namespace

UcxOffer ProbeUcx(const Port* port) {
  try {
    const UcxDomain domain(port);
    return {RepertoireOf(domain.OpenInterface(1, std::nullopt)), domain.transport()};
  } catch (const NoUcxTransport&) {
    return {};
  } catch (const std::runtime_error& error) {
    return {.failure = error.what()};
  }
}

std::unique_ptr<Endpoint> OpenUcx(const Port* port, const Capacity& capacity,
                                  InlineReply inline_reply) {
  return std::make_unique<UcxEndpoint>(port, capacity, inline_reply);
}

}  // namespace atomburn::rdma
