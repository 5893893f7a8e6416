#pragma once

#include <thread>

#include "common/lifetime.h"

namespace grpc {
class Server;
}

namespace segue {

// After a second with no calls, the threads that run gRPC's callbacks sleep for 100 ms, and a call that arrives
// meanwhile waits. The returned thread calls the server from within the process often enough to prevent that, until
// the lifetime stops. It must be joined before the server is destroyed.
std::jthread KeepAwake(grpc::Server& server, const Lifetime& lifetime);

}  // namespace segue
