#pragma once

#include <string>
#include <vector>

#include "input/source_files.h"

namespace ovate {

/// What a look at the start of some files tells.
struct FileFormat {
  InputFormat format;
  /// For delimited files: the first one's columns.
  std::vector<std::string> columns;

  /// As an inputFormat.
  Value to_json() const;
  std::string describe() const;
};

/// Goes by content, not by name. Throws BadRequest if the files differ in format.
FileFormat find_file_format(const std::vector<SourceFile>& files, const Job& job);

}  // namespace ovate
