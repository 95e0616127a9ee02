#pragma once

#include <string>

#include "input/source_files.h"

namespace ovate {

/// A source's connection settings, bound by the policy.
StoreOptions store_options(const FileSource& source, const SourcePolicy& policy);

/// The path to open for a local one. Throws BadRequest, whether or not the file exists, if the policy forbids it.
std::string readable_path(const std::string& path, const SourcePolicy& policy);

}  // namespace ovate
