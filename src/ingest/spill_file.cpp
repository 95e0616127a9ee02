#include "ingest/spill_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "base/error.h"

namespace ovate {

SpillFile::SpillFile(std::string folder) : folder_(std::move(folder)) {
  std::string path = folder_ + "/ovate-spill-XXXXXX";
  descriptor_ = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor_ < 0) fail_with_errno("make a temporary file in", folder_);
  unlink(path.c_str());
}

SpillFile::~SpillFile() { close(descriptor_); }

std::uint64_t SpillFile::append(std::span<const char> bytes) {
  const std::uint64_t offset = size_.fetch_add(bytes.size());
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t written = pwrite(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (written < 0 && errno != EINTR) fail_with_errno("write a temporary file in", folder_);
    if (written > 0) done += written;
  }
  return offset;
}

void SpillFile::read(std::uint64_t offset, std::span<char> bytes) const {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t got = pread(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (got == 0) fail("a temporary file in {} was cut short", folder_);
    if (got < 0 && errno != EINTR) fail_with_errno("read a temporary file in", folder_);
    if (got > 0) done += got;
  }
}

}  // namespace ovate
