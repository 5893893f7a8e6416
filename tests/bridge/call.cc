#include "bridge/call.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace segue::bridge {

bool Call::Has(const std::string& name) const {
  return std::ranges::find(arguments_, name, &Argument::name) != arguments_.end();
}

const Argument& Call::Find(const std::string& name) const {
  if (!Has(name)) throw std::invalid_argument("missing argument " + name);
  return *std::ranges::find(arguments_, name, &Argument::name);
}

std::string Call::Text(const std::string& name) const {
  const Argument& argument = Find(name);
  return {static_cast<const char*>(argument.data), argument.rows};
}

void Call::Return(const std::string& name, std::optional<double> value) {
  const double number = value.value_or(NAN);
  receiver_(name.c_str(), &number, 0, 1, 1);
}

// Returns an error message, valid until the thread's next call, or null.
extern "C" const char* SegueCall(const char* function, const Argument* arguments, size_t count, Receiver receiver) {
  static const Functions functions = Exported();
  thread_local std::string error;
  try {
    Call call({arguments, count}, receiver);
    if (!functions.contains(function)) return "no such function";
    functions.at(function)(call);
    return nullptr;
  } catch (const std::exception& exception) {
    error = exception.what();
    return error.c_str();
  }
}

}  // namespace segue::bridge
