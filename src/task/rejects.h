#pragma once

#include <optional>
#include <string>

#include "ingest/ingest.h"
#include "storage/local_file.h"

namespace ovate {

/// Keeps the rows that a task skips, as JSON lines of file, line, reason and row, in a file that only its owner can
/// read. The file is made for the first row, and removed again unless keep() is called.
class RejectsFile {
 public:
  explicit RejectsFile(std::string path) : path_(std::move(path)) {}
  ~RejectsFile();

  void add(const BadRow& row);
  /// Makes the rows durable.
  void sync();
  /// Returns the path, or nothing if there were no rows.
  std::string keep();

 private:
  void write_pending();

  std::string path_;
  std::string pending_;
  std::optional<LocalFile> file_;
};

}  // namespace ovate
