#include "storage/local_folders.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"

namespace ovate {

std::string canonical_path(const std::string& path) {
  std::error_code error;
  std::string canonical =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path.empty() ? "." : path), error);
  if (error) fail("cannot reach {}: {}", path, error.message());
  if (canonical.size() > 1 && canonical.ends_with('/')) canonical.pop_back();
  return canonical;
}

std::string parent_of(std::string_view path) {
  if (path.ends_with('/')) path.remove_suffix(1);
  const std::size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "." : std::string(path.substr(0, std::max<std::size_t>(slash, 1)));
}

std::vector<std::string> list_folder(const std::string& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  if (error && error != std::errc::no_such_file_or_directory && error != std::errc::not_a_directory)
    fail("cannot list {}: {}", path, error.message());
  std::ranges::sort(names);
  return names;
}

void make_folders(const std::string& path) {
  for (int attempts_left = 8; mkdir(path.c_str(), 0777) != 0 && errno != EEXIST; --attempts_left) {
    if (errno != ENOENT || attempts_left == 0) fail_with_errno("create", path);
    make_folders(parent_of(path));
  }
}

void sync_folder(const std::string& path) {
  const int folder = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) fail_with_errno("sync", path);
  // Some network file systems keep their folders durable by themselves, and refuse the call.
  const int cause = fsync(folder) == 0 || errno == EINVAL ? 0 : errno;
  close(folder);
  errno = cause;
  if (cause != 0) fail_with_errno("sync", path);
}

void make_durable_folder(const std::string& path) {
  const std::string parent = parent_of(path);
  if (access(parent.c_str(), F_OK) != 0) make_durable_folder(parent);
  make_folders(path);
  // Even if the folder was there, since whoever made it may have died before this step.
  if (access(parent.c_str(), R_OK | W_OK) == 0) sync_folder(parent);
}

void remove_tree(const std::string& path) {
  std::error_code error;
  do {
    std::filesystem::remove_all(path, error);
  } while (error == std::errc::no_such_file_or_directory && access(path.c_str(), F_OK) == 0);
  if (error && error != std::errc::no_such_file_or_directory) fail("cannot remove {}: {}", path, error.message());
}

}  // namespace ovate
