#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <iostream>
#include <map>

#include "cli/command.h"

namespace segue {
namespace {

struct Entry {
  std::string summary;
  std::unique_ptr<Command> command;
  CLI::App* app = nullptr;
};

std::map<std::pair<CommandGroup, std::string>, Entry>& Commands() {
  static std::map<std::pair<CommandGroup, std::string>, Entry> commands;
  return commands;
}

template <typename Field>
CLI::Option* AddOption(CLI::App& app, const std::string& name, Field& field, const std::string& help) {
  const size_t space = name.find(' ');
  CLI::Option* option = app.add_option(name.substr(0, space), field, help);
  option->type_name(space == std::string::npos ? "" : name.substr(space + 1));
  return name.starts_with('-') ? option->allow_extra_args(false) : option->required();
}

int Main(int argc, char** argv) {
  constexpr const char* kHeadings[] = {"With a file", "Services", "Customers", "Operations"};
  CLI::App app("Customer segmentation that stays right as customers change.", "segue");
  app.set_version_flag("--version", "segue " SEGUE_VERSION);
  app.require_subcommand(0, 1);
  for (auto& [key, entry] : Commands()) {
    const auto& [group, name] = key;
    const size_t space = name.find(' ');
    if (space == std::string::npos) {
      entry.app = app.add_subcommand(name, entry.summary)->group(kHeadings[static_cast<int>(group)]);
    } else {
      entry.app = app.get_subcommand(name.substr(0, space))
                      ->add_subcommand(name.substr(space + 1), entry.summary)
                      ->group("Subcommands")
                      ->footer("");
    }
    Flags flags(*entry.app);
    entry.command->Declare(flags);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  // A subcommand sorts after its parent.
  Command* chosen = nullptr;
  for (auto& [key, entry] : Commands()) chosen = entry.app->parsed() ? entry.command.get() : chosen;
  if (!chosen) {
    std::cerr << app.help();
    return 2;
  }
  spdlog::set_default_logger(spdlog::stderr_color_mt("segue"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %v", spdlog::pattern_time_type::utc);
  spdlog::set_level(spdlog::level::warn);
  absl::Status status = chosen->Run();
  if (!std::cout.flush() || std::fflush(stdout) != 0)
    status.Update(absl::DataLossError("cannot write to standard output"));
  if (!status.ok()) std::cerr << "segue: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}

}  // namespace

void Flags::Add(const std::string& name, std::string& field, const std::string& help, bool required) {
  CLI::Option* option = AddOption(app_, name, field, help)->capture_default_str();
  if (required) option->required();
}
void Flags::Add(const std::string& name, std::vector<std::string>& field, const std::string& help) {
  AddOption(app_, name, field, help);
}
void Flags::Add(const std::string& name, int64_t& field, const std::string& help) {
  CLI::Option* option = AddOption(app_, name, field, help);
  if (field > 0) option->capture_default_str();
}
void Flags::Add(const std::string& name, double& field, const std::string& help) {
  AddOption(app_, name, field, help)->capture_default_str();
}
void Flags::Add(const std::string& name, bool& field, const std::string& help) { app_.add_flag(name, field, help); }
void Flags::Example(const std::string& text) { app_.footer("Example:\n  " + text); }

bool RegisterCommand(const std::string& name, CommandGroup group, const std::string& summary,
                     std::unique_ptr<Command> command) {
  return Commands().try_emplace({group, name}, Entry{summary, std::move(command)}).second;
}

}  // namespace segue

int main(int argc, char** argv) { return segue::Main(argc, argv); }
