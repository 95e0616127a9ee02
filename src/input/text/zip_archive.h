#pragma once

#include <memory>
#include <optional>
#include <string>

#include "input/text/byte_stream.h"
#include "storage/file_system.h"

namespace ovate {

struct NamedStream {
  /// For messages.
  std::string name;
  std::unique_ptr<ByteStream> stream;
};

/// Reads the members of a zip archive in turn. `file` must outlive it, and it must outlive its streams.
class ZipArchive {
 public:
  ZipArchive(const ReadableFile& file, std::string name);
  ~ZipArchive();

  /// Leaves out folders, hidden files and markers such as __MACOSX and _SUCCESS.
  std::optional<NamedStream> next();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ovate
