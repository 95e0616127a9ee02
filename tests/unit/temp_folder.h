#pragma once

#include <string>

#include "base/job.h"
#include "base/strings.h"
#include "storage/local_folders.h"

namespace ovate {

/// A new folder that is removed with all that is in it.
struct TempFolder {
  const std::string path = canonical_path(Resources::default_temp_dir() + "/ovate-test-" + random_hex(12));

  TempFolder() { make_folders(path); }
  ~TempFolder() { remove_tree(path); }
};

}  // namespace ovate
