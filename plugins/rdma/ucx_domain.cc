#include "plugins/rdma/ucx_domain.h"

#include <fmt/format.h>
#include <ucs/config/global_opts.h>

#include <algorithm>
#include <string_view>

namespace atomburn::rdma {
namespace {

template <class T>
using Config = Owned<T, uct_config_release>;

void Set(void* config, const char* name, const auto& value) {
  CheckUcx(uct_config_modify(config, name, fmt::to_string(value).c_str()), name);
}

uct_component_h FindComponent(std::string_view name) {
  // The others would open every GPU, however sick.
  CheckUcx(ucs_global_opts_set_value("MODULES", "ib,mlx5"), "ucs_global_opts_set_value");
  uct_component_h* list = nullptr;
  unsigned count = 0;
  CheckUcx(uct_query_components(&list, &count), "uct_query_components");
  const Owned<uct_component_h, uct_release_component_list> owner(list);
  for (uct_component_h component : std::span(list, count)) {
    uct_component_attr_t attributes{.field_mask = UCT_COMPONENT_ATTR_FIELD_NAME};
    CheckUcx(uct_component_query(component, &attributes), "uct_component_query");
    if (name == attributes.name) return component;
  }
  throw std::runtime_error(fmt::format("UCX lacks its {} module; install atomburn again", name));
}

void ConfigureAdapter(uct_iface_config_t* config, size_t depth, InlineReply inline_reply) {
  Set(config, "RC_TIMEOUT", fmt::format("{}ns", 4096L << kResendExponent));
  Set(config, "RC_RETRY_COUNT", kRetries);
  // A trial decides, as under verbs, and not UCX's reading of the routing table.
  Set(config, "IB_ROCE_REACHABILITY_MODE", "all");
  // UCX holds part of the queue back.
  Set(config, "IB_TX_QUEUE_LEN", std::max<size_t>(2 * depth, 256));
  if (inline_reply) Set(config, "IB_TX_INLINE_RESP", *inline_reply);
  // No messages are sent, and by default their buffers pin tens of MiB for each sender.
  Set(config, "RC_FC_ENABLE", "n");
  Set(config, "IB_SEG_SIZE", 512);
  Set(config, "IB_RX_QUEUE_LEN", 128);
  Set(config, "IB_RX_BUFS_GROW", 128);
  Set(config, "IB_TX_BUFS_GROW", 128);
  Set(config, "IB_ALLOC", "mmap");
}

}  // namespace

void CheckUcx(ucs_status_t status, const char* call) {
  if (status == UCS_OK) return;
  const std::string failure = fmt::format("{}: {}", call, ucs_status_string(status));
  if (status == UCS_ERR_ENDPOINT_TIMEOUT || status == UCS_ERR_UNREACHABLE ||
      status == UCS_ERR_INVALID_ADDR) {
    throw Unreachable(failure);
  }
  throw std::runtime_error(failure);
}

UcxDomain::UcxDomain(const Port* port)
    : is_shared_memory_(port == nullptr),
      component_(FindComponent(is_shared_memory_ ? "posix" : "ib")),
      device_(is_shared_memory_ ? "memory"
                                : fmt::format("{}:{}", port->part.device, port->number)) {
  uct_md_config_t* config = nullptr;
  CheckUcx(uct_md_config_read(component_, nullptr, nullptr, &config), "uct_md_config_read");
  const Config<uct_md_config_t> owner(config);
  if (port != nullptr) Set(config, "IB_GID_INDEX", port->gid.gid_index);

  uct_md_h md = nullptr;
  const char* name = port != nullptr ? port->part.device.c_str() : "posix";
  const ucs_status_t status = uct_md_open(component_, name, config, &md);
  if (status == UCS_ERR_UNSUPPORTED) throw NoUcxTransport("UCX does not support this adapter");
  CheckUcx(status, "uct_md_open");
  md_.reset(md);
  ChooseTransport();
}

void UcxDomain::ChooseTransport() {
  uct_tl_resource_desc_t* list = nullptr;
  unsigned count = 0;
  CheckUcx(uct_md_query_tl_resources(md(), &list, &count), "uct_md_query_tl_resources");
  const Owned<uct_tl_resource_desc_t, uct_release_tl_resource_list> owner(list);
  for (const std::string_view transport : {"rc_mlx5", "rc_verbs", "posix"}) {
    transport_ = transport;
    for (const uct_tl_resource_desc_t& offered : std::span(list, count)) {
      if (transport == offered.tl_name && device_ == offered.dev_name) return;
    }
  }
  throw NoUcxTransport("UCX has no reliable transport on this port");
}

void UcxDomain::CheckPinning(ucs_status_t status, const char* call) const {
  if (!is_shared_memory_ && (status == UCS_ERR_NO_MEMORY || status == UCS_ERR_IO_ERROR)) {
    FailToPin(fmt::format("{}: {}", call, ucs_status_string(status)));
  }
  CheckUcx(status, call);
}

UcxInterface UcxDomain::OpenInterface(size_t depth, InlineReply inline_reply) const {
  UcxInterface opened{};
  ucs_async_context_t* async = nullptr;
  CheckUcx(ucs_async_context_create(UCS_ASYNC_MODE_THREAD_SPINLOCK, &async),
           "ucs_async_context_create");
  opened.async.reset(async);
  uct_worker_h worker = nullptr;
  CheckUcx(uct_worker_create(async, UCS_THREAD_MODE_SERIALIZED, &worker), "uct_worker_create");
  opened.worker.reset(worker);

  uct_iface_config_t* config = nullptr;
  CheckUcx(uct_md_iface_config_read(md(), transport_.c_str(), nullptr, nullptr, &config),
           "uct_md_iface_config_read");
  const Config<uct_iface_config_t> owner(config);
  if (!is_shared_memory_) ConfigureAdapter(config, depth, inline_reply);

  const uct_iface_params_t parameters{
      .field_mask = UCT_IFACE_PARAM_FIELD_OPEN_MODE | UCT_IFACE_PARAM_FIELD_DEVICE |
                    UCT_IFACE_PARAM_FIELD_ERR_HANDLER,
      .open_mode = UCT_IFACE_OPEN_MODE_DEVICE,
      .mode = {.device = {.tl_name = transport_.c_str(), .dev_name = device_.c_str()}},
      // Without a handler a failure is fatal. The channel learns of it from its completion.
      .err_handler = [](void*, uct_ep_h, ucs_status_t) { return UCS_OK; }};
  uct_iface_h iface = nullptr;
  CheckPinning(uct_iface_open(md(), worker, &parameters, config, &iface), "uct_iface_open");
  opened.iface.reset(iface);
  CheckUcx(uct_iface_query(iface, &opened.attributes), "uct_iface_query");
  uct_iface_progress_enable(iface, UCT_PROGRESS_SEND);
  return opened;
}

}  // namespace atomburn::rdma
