#pragma once

#include <string>

#include "cli/connection.h"
#include "cli/settings_flags.h"
#include "segue/v1/ingestion.grpc.pb.h"

// A publisher reads bare times in the deployment's zone unless told otherwise. If it did not, a file and the stream
// that it overlaps would disagree on when each sale was, and both would count.
namespace segue {

inline absl::StatusOr<Settings> LoadInZone(const SettingsFlags& flags, const std::string& zone) {
  Settings defaults;
  defaults.pipeline.time_zone = zone;
  return flags.Load(std::move(defaults));
}

inline absl::StatusOr<Settings> LoadInScorersZone(const SettingsFlags& flags, Connection& connection) {
  ASSIGN_OR_RETURN(const auto answer,
                   connection.Call<v1::Ingestion>(&v1::Ingestion::Stub::Ingest, v1::IngestRequest()));
  return LoadInZone(flags, answer.time_zone());
}

}  // namespace segue
