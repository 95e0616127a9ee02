#include "storage/local_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace ovate {

LocalFile::LocalFile(std::string path, int flags, unsigned mode)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC, mode)) {
  if (descriptor_ < 0) fail_with_errno((flags & O_CREAT) != 0 ? "create" : "read", path_);
}

LocalFile LocalFile::temporary(const std::string& folder) {
  std::string path = folder + "/ovate-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) fail_with_errno("create a temporary file in", folder);
  unlink(path.c_str());
  return {descriptor, "a temporary file in " + folder};
}

LocalFile LocalFile::draft(const std::string& path, std::string final_path) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0) fail_with_errno("write", final_path);
  return {descriptor, std::move(final_path)};
}

LocalFile::LocalFile(LocalFile&& other) noexcept
    : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)), size_(other.size_) {}

LocalFile::~LocalFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

void LocalFile::write_at(std::uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) fail_with_errno("write", path_);
    bytes.remove_prefix(written);
    offset += written;
  }
  size_ = std::max(size_, offset);
}

std::string_view LocalFile::read_at(std::uint64_t offset, std::span<char> out) const {
  std::size_t filled = 0;
  for (ssize_t count = 1; count != 0 && filled < out.size(); filled += std::max<ssize_t>(count, 0)) {
    count = pread(descriptor_, out.data() + filled, out.size() - filled, static_cast<off_t>(offset + filled));
    if (count < 0 && errno != EINTR) fail_with_errno("read", path_);
  }
  return {out.data(), filled};
}

std::FILE* LocalFile::stream() const {
  std::FILE* stream = fdopen(fcntl(descriptor_, F_DUPFD_CLOEXEC, 0), "rb");
  if (stream == nullptr) fail_with_errno("read", path_);
  return stream;
}

void LocalFile::start_write_back() const {
  // Only a hint. Whatever fails here fails again in sync().
  sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
}

void LocalFile::release_written_pages() const { posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED); }

void LocalFile::sync() const {
  if (fdatasync(descriptor_) != 0) fail_with_errno("sync", path_);
}

void LocalFile::sync_file_system() const {
  if (syncfs(descriptor_) != 0) fail_with_errno("sync", path_);
}

}  // namespace ovate
