#include "deep_storage/map_file.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

namespace ovate {

SegmentFile map_file(const LocalFile& file, std::string name) {
  struct stat status{};
  if (fstat(file.descriptor(), &status) != 0) fail_with_errno("read", file.path());
  const auto size = static_cast<std::size_t>(status.st_size);
  if (size == 0) return {std::move(name), ""};
  // An empty mapping reserves one more page, so that the bytes are padded as a Buffer's are.
  const std::size_t reserved = size + sysconf(_SC_PAGESIZE);
  void* start = mmap(nullptr, reserved, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) fail_with_errno("map", file.path());
  const std::shared_ptr<void> owner(start, [reserved](void* mapped) { munmap(mapped, reserved); });
  if (mmap(start, size, PROT_READ, MAP_SHARED | MAP_FIXED, file.descriptor(), 0) == MAP_FAILED)
    fail_with_errno("map", file.path());
  return {std::move(name), {static_cast<const char*>(start), size}, owner};
}

}  // namespace ovate
