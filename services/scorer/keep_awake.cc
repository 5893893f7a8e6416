#include "scorer/keep_awake.h"

#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/server.h>

#include <chrono>
#include <future>
#include <memory>

namespace segue {
namespace {

constexpr Duration kInterval = 400;

void CheckHealth(grpc::GenericStub& stub) {
  grpc::ClientContext call;
  call.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(1));
  const grpc::Slice empty;
  const grpc::ByteBuffer request(&empty, 1);
  grpc::ByteBuffer response;
  const auto answered = std::make_shared<std::promise<void>>();
  stub.UnaryCall(&call, "/grpc.health.v1.Health/Check", {}, &request, &response,
                 [answered](const grpc::Status& /*status*/) { answered->set_value(); });
  answered->get_future().wait();
}

}  // namespace

std::jthread KeepAwake(grpc::Server& server, const Lifetime& lifetime) {
  return std::jthread([channel = server.InProcessChannel({}), &lifetime] {
    grpc::GenericStub stub(channel);
    while (lifetime.Sleep(kInterval)) CheckHealth(stub);
  });
}

}  // namespace segue
