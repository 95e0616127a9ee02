#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "input/text/zip_archive.h"

namespace ovate {

/// Expansion is refused once a file has given this much, and this many times what was read of it.
inline constexpr std::uint64_t kUncheckedExpansionBytes = std::uint64_t{1} << 30;
inline constexpr std::uint64_t kMaxExpansionRatio = 1000;

/// The texts that a file holds: itself, what it expands to, or the members of a zip archive. It goes by the file's
/// first bytes, not by its suffix. Not thread-safe, and must outlive its streams.
class FileContents {
 public:
  FileContents(std::shared_ptr<const ReadableFile> file, std::string name);
  ~FileContents();

  /// Whether the one text is the file's own bytes, so that any range of it can be read directly.
  bool is_plain() const;
  std::optional<NamedStream> next();
  /// How much of the file the streams have used so far.
  std::uint64_t bytes_used() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Whether Druid, which goes by the suffix, would decompress a file of this name.
bool has_compression_suffix(std::string_view name);

/// How much to ask of a remote file at once.
inline constexpr std::size_t kRemoteReadBytes = std::size_t{8} << 20;

}  // namespace ovate
