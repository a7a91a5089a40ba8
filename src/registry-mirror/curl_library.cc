#include "registry-mirror/curl_library.h"

namespace tidegate {
namespace {

constexpr long kConnectionsPerHost = 16;

}  // namespace

const CurlLibrary& Curl() {
  static const CurlLibrary library;
  return library;
}

TransferLoop::TransferLoop() {
  Curl().global_init(CURL_GLOBAL_DEFAULT);
  multi_handle_ = Curl().multi_init();
  Curl().multi_setopt(multi_handle_, CURLMOPT_MAX_HOST_CONNECTIONS, kConnectionsPerHost);
  Curl().multi_setopt(multi_handle_, CURLMOPT_MAXCONNECTS, 4 * kConnectionsPerHost);
  thread_ = std::jthread([this](const std::stop_token& stop) { Run(stop); });
}

// NOLINTNEXTLINE(bugprone-exception-escape): the constructor has already loaded libcurl.
TransferLoop::~TransferLoop() {
  thread_.request_stop();
  Curl().multi_wakeup(multi_handle_);
  thread_.join();
  Curl().multi_cleanup(multi_handle_);
}

CURLcode TransferLoop::Perform(CURL* easy_handle) {
  std::future<CURLcode> result;
  {
    const std::scoped_lock lock(mutex_);
    result = waiting_[easy_handle].get_future();
  }
  Curl().multi_wakeup(multi_handle_);
  return result.get();
}

void TransferLoop::Run(const std::stop_token& stop) {
  std::map<CURL*, std::promise<CURLcode>> running;
  while (!stop.stop_requested()) {
    {
      const std::scoped_lock lock(mutex_);
      for (const auto& transfer : waiting_) Curl().multi_add_handle(multi_handle_, transfer.first);
      running.merge(waiting_);
    }
    int count = 0;
    Curl().multi_perform(multi_handle_, &count);
    while (const CURLMsg* message = Curl().multi_info_read(multi_handle_, &count)) {
      // Removing the handle frees the message.
      const CURLcode code = message->data.result;
      auto finished = running.extract(message->easy_handle);
      Curl().multi_remove_handle(multi_handle_, finished.key());
      finished.mapped().set_value(code);
    }
    Curl().multi_poll(multi_handle_, nullptr, 0, 1000, nullptr);
  }
}

}  // namespace tidegate
