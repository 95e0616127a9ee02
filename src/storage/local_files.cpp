#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <set>
#include <utility>

#include "base/strings.h"
#include "storage/local_file.h"
#include "storage/local_folders.h"
#include "storage/stores.h"

namespace ovate {
namespace {

namespace fs = std::filesystem;

std::string path_of(const std::string& uri) {
  if (uri.find('\0') != std::string::npos) refuse("the path {} holds a NUL character", quoted_excerpt(uri));
  return Uri::parse(uri).path;
}

class LocalReader : public ReadableFile {
 public:
  // O_NONBLOCK keeps a named pipe from holding up the call that refuses it.
  explicit LocalReader(const std::string& path) : file_(path, O_RDONLY | O_NONBLOCK) {
    struct stat status{};
    if (::fstat(file_.descriptor(), &status) != 0) fail_with_errno("read", path);
    if (!S_ISREG(status.st_mode)) fail("cannot read {}: it is not a regular file", path);
    size_ = static_cast<std::uint64_t>(status.st_size);
  }

  std::uint64_t size() const override { return size_; }

  std::size_t read_at(std::uint64_t offset, std::span<char> out) const override {
    const std::size_t wanted = std::min<std::uint64_t>(out.size(), size_ - std::min(offset, size_));
    if (file_.read_at(offset, out.first(wanted)).size() < wanted) {
      fail("cannot read {}: it became shorter while it was being read", file_.path());
    }
    return wanted;
  }

 private:
  LocalFile file_;
  std::uint64_t size_ = 0;
};

class LocalWriter : public WritableFile {
 public:
  explicit LocalWriter(fs::path path)
      : path_(std::move(path)),
        draft_(path_.parent_path() / text(".ovate-{}.tmp", random_hex(16))),
        file_(LocalFile::draft(draft_, path_)) {
    // Replacing a private file must not show it to others.
    if (struct stat old{}; ::stat(path_.c_str(), &old) == 0) ::fchmod(file_.descriptor(), old.st_mode & 0777);
  }
  ~LocalWriter() override { ::unlink(draft_.c_str()); }

  void write(std::string_view bytes) override { file_.append(bytes); }

  void commit() override {
    file_.sync();
    if (::rename(draft_.c_str(), path_.c_str()) != 0) fail_with_errno("write", path_.native());
    sync_folder(path_.parent_path());
  }

 private:
  fs::path path_;
  fs::path draft_;
  LocalFile file_;
};

/// Follows links, and lists each folder once however many lead to it.
class FolderWalk {
 public:
  explicit FolderWalk(const Job& job) : job_(job) {}

  /// `folder` is empty or ends with a slash.
  void visit(const std::string& folder, std::string_view name_start) {
    const std::string path = folder.empty() ? "." : folder;
    struct stat status{};
    if (::stat(path.c_str(), &status) == 0 && !visited_.emplace(status.st_dev, status.st_ino).second) return;
    std::error_code error;
    for (fs::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
      const std::string name = entry->path().filename();
      if (name.starts_with(name_start)) visit_entry(folder + name);
    }
    if (error && error != std::errc::no_such_file_or_directory && error != std::errc::not_a_directory) {
      fail("cannot list {}: {}", folder, error.message());
    }
  }

  std::vector<FileInfo> files;

 private:
  void visit_entry(const std::string& path) {
    job_.check_cancelled();
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0) {
      if (errno == ENOENT || errno == ELOOP) return;
      fail_with_errno("read", path);
    }
    if (S_ISREG(status.st_mode)) files.push_back({path, static_cast<std::uint64_t>(status.st_size)});
    if (S_ISDIR(status.st_mode)) visit(path + '/', "");
  }

  const Job& job_;
  std::set<std::pair<dev_t, ino_t>> visited_;
};

class LocalFiles : public FileSystem {
 public:
  std::vector<FileInfo> list_starting_with(const std::string& start, const Job& job) const override {
    const std::string path = path_of(start);
    const std::size_t name_offset = path.rfind('/') + 1;
    FolderWalk walk(job);
    walk.visit(path.substr(0, name_offset), path.substr(name_offset));
    return std::move(walk.files);
  }

  std::optional<FileInfo> find(const std::string& uri, const Job& /*job*/) const override {
    const std::string path = path_of(uri);
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0) {
      if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
      fail_with_errno("read", path);
    }
    if (S_ISDIR(status.st_mode)) return std::nullopt;
    if (!S_ISREG(status.st_mode)) fail("cannot read {}: it is a pipe or a device; save its bytes to a file", path);
    return FileInfo{path, static_cast<std::uint64_t>(status.st_size)};
  }

  std::unique_ptr<ReadableFile> open(const std::string& uri, const Job& /*job*/,
                                     std::optional<std::uint64_t> /*size*/) const override {
    return std::make_unique<LocalReader>(path_of(uri));
  }

  std::unique_ptr<WritableFile> create(const std::string& uri, const Job& /*job*/) const override {
    std::error_code error;
    const fs::path path = fs::weakly_canonical(fs::absolute(path_of(uri), error), error);
    if (error) fail("cannot write {}: {}", uri, error.message());
    if (const fs::file_status old = fs::status(path, error); fs::exists(old) && !fs::is_regular_file(old)) {
      fail("cannot write {}: it is not a regular file", uri);
    }
    if (!fs::exists(path.parent_path(), error)) make_durable_folder(path.parent_path());
    return std::make_unique<LocalWriter>(path);
  }

  void remove(const std::string& uri, const Job& /*job*/) const override {
    const std::string path = path_of(uri);
    if (::unlink(path.c_str()) != 0 && errno != ENOENT) fail_with_errno("remove", path);
  }
};

}  // namespace

std::shared_ptr<const FileSystem> local_file_system() { return std::make_shared<LocalFiles>(); }

}  // namespace ovate
