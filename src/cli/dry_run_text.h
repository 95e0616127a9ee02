#pragma once

#include <string>

#include "base/value.h"

namespace ovate {

/// What dry_run gives, for a person to read.
std::string describe_dry_run(const Value& outcome);

}  // namespace ovate
