// A GetSegment that does nothing: the most that this gRPC build can serve. Its tuning matches the scorer's.

#include <absl/flags/flag.h>
#include <absl/flags/parse.h>
#include <absl/synchronization/mutex.h>
#include <grpcpp/grpcpp.h>

#include "bench/programs/records.h"
#include "scorer/one_core.h"
#include "segue/v1/scoring.grpc.pb.h"

ABSL_FLAG(std::string, listen, "", "HOST:PORT");

namespace {

class EmptyScoring : public segue::v1::Scoring::WithRawCallbackMethod_GetSegment<segue::v1::Scoring::Service> {
  grpc::ServerUnaryReactor* GetSegment(grpc::CallbackServerContext* call, const grpc::ByteBuffer*,
                                       grpc::ByteBuffer* response) override {
    const grpc::Slice nothing;
    grpc::ByteBuffer(&nothing, 1).Swap(response);
    grpc::ServerUnaryReactor* reactor = call->DefaultReactor();
    reactor->Finish(grpc::Status::OK);
    return reactor;
  }
};

}  // namespace

int main(int argc, char** argv) {
  absl::ParseCommandLine(argc, argv);
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  segue::TakeTurnsIfOnOneCore();
  EmptyScoring service;
  grpc::ServerBuilder builder;
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  builder.AddListeningPort(absl::GetFlag(FLAGS_listen), grpc::InsecureServerCredentials()).RegisterService(&service);
  const auto server = builder.BuildAndStart();
  segue::bench::Require(server != nullptr, "cannot listen");
  server->Wait();
}
