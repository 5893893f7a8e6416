#pragma once

#include <string>

#include "segue/v1/model.pb.h"

namespace segue {

// The verdict in plain words, with the numbers that decided it.
std::string VerdictSentence(const v1::Verdict& verdict);

}  // namespace segue
