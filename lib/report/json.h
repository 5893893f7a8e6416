#pragma once

#include <string>

namespace google::protobuf {
class Message;
}

namespace segue {

// One line, with the fields' names as in the proto and those at their defaults included.
std::string ToJson(const google::protobuf::Message& message);

}  // namespace segue
