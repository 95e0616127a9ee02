#pragma once

#include <cstdint>
#include <cstdio>
#include <span>
#include <string>
#include <string_view>

namespace ovate {

/// An open file. Each failure throws an Error with the path and the cause.
class LocalFile {
 public:
  /// Takes the flags and mode of open(2).
  LocalFile(std::string path, int flags, unsigned mode = 0666);
  /// A file with no name, which is gone once it is closed and unmapped, even after a crash.
  static LocalFile temporary(const std::string& folder);
  /// A new file, which messages call by the path that it is to get later.
  static LocalFile draft(const std::string& path, std::string final_path);
  LocalFile(LocalFile&& other) noexcept;
  ~LocalFile();

  /// The end of what has been written.
  std::uint64_t size() const { return size_; }
  void append(std::string_view bytes) { write_at(size_, bytes); }
  void write_at(std::uint64_t offset, std::string_view bytes);
  /// Returns the start of `out`, which is filled unless the file ends first.
  std::string_view read_at(std::uint64_t offset, std::span<char> out) const;
  /// A stream over a duplicate of the descriptor, at the file's start. The caller closes it.
  std::FILE* stream() const;

  /// Sends what has been written on its way to the disk, without waiting for it to arrive.
  void start_write_back() const;
  /// Starts the write-back too, and drops from the page cache what is on the disk already.
  void release_written_pages() const;
  void sync() const;
  /// Makes everything on this file's file system durable, and reports any write that failed since it was opened.
  void sync_file_system() const;

  /// For the calls that have no function here.
  int descriptor() const { return descriptor_; }
  const std::string& path() const { return path_; }

 private:
  LocalFile(int descriptor, std::string path) : path_(std::move(path)), descriptor_(descriptor) {}

  std::string path_;
  int descriptor_;
  std::uint64_t size_ = 0;
};

}  // namespace ovate
