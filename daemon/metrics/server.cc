#include "daemon/metrics/server.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <fmt/format.h>
#include <prometheus/text_serializer.h>
#include <sys/eventfd.h>

#include <cstring>

namespace atomburn {
namespace {

constexpr int kIdleSeconds = 120;
constexpr int kMostRequestBytes = 16384;

}  // namespace

MetricsServer::MetricsServer(const Address& address)
    : stop_(CheckCall(eventfd(0, EFD_CLOEXEC), "eventfd")),
      base_(event_base_new(), event_base_free),
      http_(evhttp_new(base_.get()), evhttp_free),
      on_stop_(
          event_new(
              base_.get(), stop_.get(), EV_READ,
              [](int, short, void* base) { event_base_loopbreak(static_cast<event_base*>(base)); },
              base_.get()),
          event_free) {
  event_set_log_callback([](int, const char*) {});
  errno = EADDRNOTAVAIL;  // A name that does not resolve sets none.
  if (evhttp_bind_socket(http_.get(), address.host.c_str(), address.port) != 0) {
    throw UsageError(fmt::format("cannot listen on {}:{}: {}{}", address.host, address.port,
                                 std::strerror(errno),
                                 errno == EADDRINUSE ? "; is another atomburn running?" : ""));
  }
  evhttp_set_allowed_methods(http_.get(), EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
  evhttp_set_timeout(http_.get(), kIdleSeconds);
  evhttp_set_max_headers_size(http_.get(), kMostRequestBytes);
  evhttp_set_max_body_size(http_.get(), kMostRequestBytes);
  evhttp_set_cb(
      http_.get(), "/metrics",
      [](evhttp_request* request, void* self) {
        static_cast<MetricsServer*>(self)->Answer(request);
      },
      this);
  event_add(on_stop_.get(), nullptr);
}

MetricsServer::~MetricsServer() {
  eventfd_write(stop_.get(), 1);
  if (thread_.joinable()) thread_.join();
}

void MetricsServer::Publish(Snapshot snapshot) {
  const std::scoped_lock lock(mutex_);
  snapshot_ = std::make_shared<const Snapshot>(std::move(snapshot));
  if (!thread_.joinable()) thread_ = std::thread(event_base_dispatch, base_.get());
}

void MetricsServer::Answer(evhttp_request* request) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Snapshot> snapshot = snapshot_;
  lock.unlock();
  const std::string text = prometheus::TextSerializer().Serialize(*snapshot);
  evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type",
                    "text/plain; version=0.0.4; charset=utf-8");
  evbuffer_add(evhttp_request_get_output_buffer(request), text.data(), text.size());
  evhttp_send_reply(request, HTTP_OK, "OK", nullptr);
}

}  // namespace atomburn
