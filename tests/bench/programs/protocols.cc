#include "bench/programs/protocols.h"

#include <arpa/inet.h>
#include <nghttp2/nghttp2.h>

#include <charconv>
#include <cstring>
#include <deque>
#include <utility>

#include "bench/programs/records.h"

namespace segue::bench {
namespace {

constexpr size_t kIncomplete = std::string_view::npos;

size_t NumberAt(std::string_view text, size_t at) {
  size_t number = 0;
  Require(at < text.size() && std::from_chars(&text[at], text.data() + text.size(), number).ec == std::errc(),
          "a reply lacks a length, or Redis lacks a key");
  return number;
}

size_t HttpReplySize(std::string_view bytes) {
  constexpr std::string_view kLength = "content-length: ";
  const size_t head = bytes.find("\r\n\r\n");
  if (head == kIncomplete) return kIncomplete;
  Require(bytes.starts_with("HTTP/1.1 200"), "an HTTP call failed");
  return head + 4 + NumberAt(bytes, bytes.find(kLength) + kLength.size());
}

// A string, or an array of strings.
size_t RedisReplySize(std::string_view bytes) {
  const size_t line = bytes.find('\n');
  if (line == kIncomplete) return kIncomplete;
  const size_t number = NumberAt(bytes, 1);
  if (bytes[0] == '$') return line + 1 + number + 2;
  size_t size = line + 1;
  for (size_t i = 0; i < number; ++i) {
    const size_t item = size < bytes.size() ? RedisReplySize(bytes.substr(size)) : kIncomplete;
    if (item == kIncomplete) return kIncomplete;
    size += item;
  }
  return size;
}

// Replies come in the order of the requests.
class Pipelined : public Protocol {
 public:
  Pipelined(size_t (*reply_size)(std::string_view), Done done) : reply_size_(reply_size), done_(std::move(done)) {}

  void Send(const std::string& request, Clock::time_point due) override {
    out_ += request;
    waiting_.push_back(due);
  }
  void Drain(std::string& out) override { out += std::exchange(out_, {}); }
  void Receive(std::string_view bytes) override {
    std::string_view rest = in_ += bytes;
    for (size_t size = 0; (size = reply_size_(rest)) <= rest.size(); rest.remove_prefix(size)) {
      done_(waiting_.front());
      waiting_.pop_front();
    }
    in_.erase(0, in_.size() - rest.size());
  }

 private:
  size_t (*reply_size_)(std::string_view);
  Done done_;
  std::string out_, in_;
  std::deque<Clock::time_point> waiting_;
};

class Grpc : public Protocol {
 public:
  Grpc(std::string path, Done done) : path_(std::move(path)), done_(std::move(done)) {
    nghttp2_session_callbacks* callbacks = nullptr;
    nghttp2_session_callbacks_new(&callbacks);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, OnHeader);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, OnClose);
    nghttp2_session_client_new(&session_, callbacks, this);
    nghttp2_session_callbacks_del(callbacks);
    const nghttp2_settings_entry window{NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, 1 << 30};
    nghttp2_submit_settings(session_, NGHTTP2_FLAG_NONE, &window, 1);
    nghttp2_session_set_local_window_size(session_, NGHTTP2_FLAG_NONE, 0, 1 << 30);
  }
  ~Grpc() override { nghttp2_session_del(session_); }

  void Send(const std::string& request, Clock::time_point due) override {
    const uint32_t size = htonl(request.size());
    auto* call = new Call{due, std::string(1, '\0').append(reinterpret_cast<const char*>(&size), 4).append(request)};
    const nghttp2_nv headers[] = {Header(":method", "POST"),
                                  Header(":scheme", "http"),
                                  Header(":path", path_),
                                  Header(":authority", "localhost"),
                                  Header("content-type", "application/grpc"),
                                  Header("te", "trailers")};
    const nghttp2_data_provider body{{.ptr = call}, ReadBody};
    Require(nghttp2_submit_request(session_, nullptr, headers, std::size(headers), &body, call) > 0, "cannot call");
  }
  void Drain(std::string& out) override {
    const uint8_t* bytes = nullptr;
    for (ssize_t size = 0; (size = nghttp2_session_mem_send(session_, &bytes)) > 0;)
      out.append(reinterpret_cast<const char*>(bytes), size);
  }
  void Receive(std::string_view bytes) override {
    Require(nghttp2_session_mem_recv(session_, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()) >= 0,
            "the server does not speak HTTP/2");
  }

 private:
  struct Call {
    Clock::time_point due;
    std::string body;
    size_t sent = 0;
  };

  static nghttp2_nv Header(std::string_view name, std::string_view value) {
    const auto bytes = [](std::string_view text) { return reinterpret_cast<uint8_t*>(const_cast<char*>(text.data())); };
    return {bytes(name), bytes(value), name.size(), value.size(),
            NGHTTP2_NV_FLAG_NO_COPY_NAME | NGHTTP2_NV_FLAG_NO_COPY_VALUE};
  }
  static ssize_t ReadBody(nghttp2_session*, int32_t, uint8_t* out, size_t room, uint32_t* flags,
                          nghttp2_data_source* source, void*) {
    Call& call = *static_cast<Call*>(source->ptr);
    const size_t size = call.body.copy(reinterpret_cast<char*>(out), room, call.sent);
    call.sent += size;
    if (call.sent == call.body.size()) *flags |= NGHTTP2_DATA_FLAG_EOF;
    return size;
  }
  static int OnHeader(nghttp2_session*, const nghttp2_frame*, const uint8_t* name, size_t, const uint8_t* value, size_t,
                      uint8_t, void*) {
    Require(value[0] == '0' || std::strcmp(reinterpret_cast<const char*>(name), "grpc-status") != 0, "a call failed");
    return 0;
  }
  static int OnClose(nghttp2_session* session, int32_t stream, uint32_t error, void* self) {
    const std::unique_ptr<Call> call(static_cast<Call*>(nghttp2_session_get_stream_user_data(session, stream)));
    Require(error == NGHTTP2_NO_ERROR, "the server reset a call");
    static_cast<Grpc*>(self)->done_(call->due);
    return 0;
  }

  const std::string path_;
  Done done_;
  nghttp2_session* session_ = nullptr;
};

}  // namespace

std::unique_ptr<Protocol> MakeProtocol(const std::string& name, Protocol::Done done) {
  if (name.starts_with('/')) return std::make_unique<Grpc>(name, std::move(done));
  return std::make_unique<Pipelined>(name == "http" ? HttpReplySize : RedisReplySize, std::move(done));
}

}  // namespace segue::bench
