#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "segment/encoding/bytes.h"

namespace ovate {
class SegmentFiles;
struct SegmentFile;
}  // namespace ovate

// A segment's named parts lie one after another in 00000.smoosh, 00001.smoosh and so on. meta.smoosh lists them:
//
//     v1,MAX_FILE_BYTES,FILES
//     NAME,FILE,START,END
namespace ovate::encoding {

class SmooshWriter {
 public:
  SmooshWriter(SegmentFiles& files, std::size_t max_file_bytes) : output_(files), max_file_bytes_(max_file_bytes) {}

  /// Thread-safe. While one file takes a large part, others go to another, since a file system writes to each file with
  /// one thread. Throws ColumnTooLarge for a part that no file can hold.
  void add(const std::string& name, const ByteWriter& part);
  void finish();

 private:
  struct File {
    std::size_t number = 0;
    std::size_t bytes = 0;
    /// Small pieces wait here, to reach the file in few calls.
    Buffer<char> pending;
    /// A thread is writing a large part to it, without the lock.
    bool is_busy = false;
  };

  File& file_for(std::size_t size);
  void write(File& file, const ByteWriter& part);
  void flush(File& file);

  SegmentFiles& output_;
  const std::size_t max_file_bytes_;
  std::mutex mutex_;
  std::map<std::string, std::string> places_;
  std::deque<File> files_;
};

/// Views the files, which must outlive it.
class SmooshReader {
 public:
  explicit SmooshReader(std::span<const SegmentFile> files);

  std::optional<std::string_view> find(std::string_view name) const;
  /// Throws if there is no such part.
  ByteReader open(std::string_view name) const;
  /// The size of all parts whose names start so.
  std::uint64_t bytes_under(std::string_view prefix) const;
  /// Whether 16 bytes past `end` lie in the same file.
  bool is_padded(const char* end) const;

 private:
  std::vector<std::string_view> files_;
  std::map<std::string_view, std::string_view> parts_;
};

/// Throws if there is no such file.
std::string_view file_named(std::span<const SegmentFile> files, std::string_view name);

}  // namespace ovate::encoding
