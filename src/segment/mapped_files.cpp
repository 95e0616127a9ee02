#include "segment/mapped_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

namespace ovate {
namespace {

/// Smaller files are read instead, since a process may have only so many mappings.
constexpr std::size_t kMinMappedBytes = 64 << 10;

struct Descriptor {
  int number;
  ~Descriptor() {
    if (number >= 0) close(number);
  }
};

SegmentFile read_whole(const Descriptor& file, std::size_t size, const std::string& path) {
  auto bytes = std::make_shared<Buffer<char>>(size);
  std::size_t filled = 0;
  while (filled < size) {
    const ssize_t count = read(file.number, bytes->data() + filled, size - filled);
    if (count < 0) fail_with_errno("read", path);
    if (count == 0) break;
    filled += count;
  }
  return {.bytes = {bytes->data(), filled}, .owner = bytes};
}

SegmentFile map_whole(const Descriptor& file, std::size_t size, const std::string& path) {
  void* memory = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.number, 0);
  if (memory == MAP_FAILED) fail_with_errno("map", path);
  return {.bytes = {static_cast<const char*>(memory), size},
          .owner = std::shared_ptr<void>(memory, [size](void* mapped) { munmap(mapped, size); })};
}

}  // namespace

std::vector<SegmentFile> map_segment_files(const std::string& directory) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(directory.c_str()), closedir);
  if (!listing) fail_with_errno("open", directory);
  std::vector<SegmentFile> files;
  while (const dirent* entry = readdir(listing.get())) {
    const std::string_view name = entry->d_name;
    if (!name.ends_with(".smoosh") && name != "version.bin" && name != "factory.json") continue;
    const std::string path = text("{}/{}", directory, name);
    const Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
    struct stat status{};
    if (file.number < 0 || fstat(file.number, &status) != 0) fail_with_errno("open", path);
    const auto size = static_cast<std::size_t>(status.st_size);
    files.push_back(size < kMinMappedBytes ? read_whole(file, size, path) : map_whole(file, size, path));
    files.back().name = name;
  }
  return files;
}

}  // namespace ovate
