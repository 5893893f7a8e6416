#include <fmt/format.h>

#include <iostream>

#include "base/status.h"
#include "cli/settings_flags.h"
#include "log/embedded_log.h"
#include "node/node.h"

namespace segue {
namespace {

class ServeCommand : public Command {
 public:
  ServeCommand(Node::Services services, int http_port) : services_(services), http_port_(http_port) {}

  void Declare(Flags& flags) override {
    if (everything())
      settings_.Alias(flags, "--data DIR", "server.data", "The embedded log's folder (default segue-data)");
    settings_.Alias(flags, "--kafka HOST:PORT", "kafka.brokers",
                    everything() ? "Use Kafka in place of the embedded log" : "The brokers");
    if (services_.scorer)
      settings_.Alias(flags, "--grpc HOST:PORT", "server.grpc",
                      "Where to serve gRPC (default " + ServerOptions().grpc + ")");
    settings_.Alias(flags, "--http HOST:PORT", "server.http", "Where to serve HTTP (default " + DefaultHttp() + ")");
    settings_.Declare(flags);
  }

  absl::Status Run() override {
    Lifetime& lifetime = Lifetime::OfProcess();
    Settings defaults;
    defaults.server.http = DefaultHttp();
    ASSIGN_OR_RETURN(Settings settings, settings_.Load(std::move(defaults)));
    if (!everything() && !settings.on_kafka()) {
      return absl::InvalidArgumentError(
          "separate services talk through Kafka: give --kafka, or run them all with `segue up`");
    }
    const auto node = Node::Start(std::move(settings), services_, lifetime);
    return node.ok() || absl::IsCancelled(node.status()) ? lifetime.Wait() : node.status();
  }

 private:
  bool everything() const { return services_.consumer && services_.scorer; }
  std::string DefaultHttp() const { return fmt::format("127.0.0.1:{}", http_port_); }

  const Node::Services services_;
  const int http_port_;
  SettingsFlags settings_;
};

class BackupCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("DESTINATION", destination_, "A new folder. To restore, run `segue up --data DESTINATION`");
    flags.Add("--data DIR", data_, "The embedded log's folder, which may be in use");
  }
  absl::Status Run() override { return BackUpEmbeddedLog(data_, destination_); }

 private:
  std::string data_ = ServerOptions().data;
  std::string destination_;
};

class SettingsCommand : public Command {
 public:
  void Declare(Flags& flags) override { settings_.Declare(flags); }

  absl::Status Run() override {
    ASSIGN_OR_RETURN(Settings settings, settings_.Load());
    SettingsTable table;
    segue::Declare(table, settings);
    std::cout << "| key | value | takes | meaning |\n|---|---|---|---|\n";
    for (const SettingsTable::Entry& entry : table.entries()) {
      const std::string value = entry.show();
      std::cout << fmt::format("| `{}` | {} | {} | {} |\n", entry.key, value.empty() ? "" : "`" + value + "`",
                               entry.accepts, entry.help);
    }
    return absl::OkStatus();
  }

 private:
  SettingsFlags settings_;
};

bool RegisterService(const std::string& name, Node::Services services, int http_port, const std::string& summary) {
  return RegisterCommand(name, CommandGroup::kServices, summary, std::make_unique<ServeCommand>(services, http_port));
}

const bool kRegistered[] = {
    RegisterService("up", {true, true, true}, 8080, "Run the consumer, the manager and the scorer in one process"),
    RegisterService("consumer", {.consumer = true}, 8081, "Turn events from Kafka into customers' ledgers"),
    RegisterService("manager", {.manager = true}, 8082, "Fit segmentations, and deploy those that pass the gate"),
    RegisterService("scorer", {.scorer = true}, 8080, "Serve segments and actions over gRPC, and the console"),
    RegisterCommand<BackupCommand>("backup", CommandGroup::kOperations, "Copy the embedded log as of one moment"),
    RegisterCommand<SettingsCommand>("settings", CommandGroup::kOperations,
                                     "Check the settings, and list them with their values"),
};

}  // namespace
}  // namespace segue
