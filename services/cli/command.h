#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace segue {

// Declares a command's arguments. A name that starts with dashes is an option; any other is a required argument.
// A field's current value is its default. This keeps CLI11's large header in one file.
class Flags {
 public:
  explicit Flags(CLI::App& app) : app_(app) {}

  // `name` may end in a placeholder for the help, as in "--to HOST:PORT".
  void Add(const std::string& name, std::string& field, const std::string& help, bool required = false);
  void Add(const std::string& name, std::vector<std::string>& field, const std::string& help);
  void Add(const std::string& name, int64_t& field, const std::string& help);
  void Add(const std::string& name, double& field, const std::string& help);
  void Add(const std::string& name, bool& field, const std::string& help);
  // Shown after the options.
  void Example(const std::string& text);

 private:
  CLI::App& app_;
};

class Command {
 public:
  virtual ~Command() = default;
  virtual void Declare(Flags& /*flags*/) {}
  // Results go to standard output, and progress to standard error. An error's message is printed, and the exit code
  // is 1.
  virtual absl::Status Run() = 0;
};

// The headings of `segue --help`, in order.
enum class CommandGroup { kFiles, kServices, kCustomers, kOperations };

// Call it to initialise a constant in the command's own file. A name of two words is a subcommand, as in "models pin".
bool RegisterCommand(const std::string& name, CommandGroup group, const std::string& summary,
                     std::unique_ptr<Command> command);

template <typename Made>
bool RegisterCommand(const std::string& name, CommandGroup group, const std::string& summary) {
  return RegisterCommand(name, group, summary, std::make_unique<Made>());
}

}  // namespace segue
