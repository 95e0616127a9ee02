#include <fcntl.h>

#include <map>

#include "deep_storage/background_work.h"
#include "deep_storage/checksum.h"
#include "deep_storage/sinks.h"
#include "storage/local_file.h"
#include "storage/local_folders.h"

namespace ovate {
namespace {

using OpenFiles = std::map<std::string, std::shared_ptr<LocalFile>>;

class FolderSink final : public SegmentSink {
 public:
  FolderSink(std::unique_ptr<UploadLayout> layout, const Job& job)
      : layout_(std::move(layout)), root_(open_root(layout_->root)), background_(job) {}

  std::unique_ptr<SegmentUpload> begin(Interval chunk) override;

  void flush() override {
    if (syncs_at_once_) {
      background_.add([this] { root_.sync_file_system(); });
    } else if (finished_ > 0) {
      background_.add([this] { sync_folder(layout_->root + "/" + layout_->datasource); });
      background_.add([this] { sync_folder(layout_->root); });
    }
    background_.wait_until_backlog_is(0);
  }

  void write_back(const std::shared_ptr<LocalFile>& file) {
    if (background_.backlog() >= kMaxBacklog) return;
    // A large task reuses its pages of the cache: that is faster than new ones, and evicts nobody else's.
    const bool is_large = ++write_backs_ > kCachedWriteBacks;
    background_.add([file, is_large] { is_large ? file->release_written_pages() : file->start_write_back(); });
  }

  /// Syncing one segment takes eight calls, so many small ones are left to a single call for the whole file system.
  void make_durable(OpenFiles files, const std::string& folder, std::int64_t bytes) {
    constexpr std::int64_t kSmallBytes = 1 << 20;
    constexpr std::size_t kFewSegments = 64;
    ++finished_;
    if (background_.backlog() >= kMaxBacklog || (bytes < kSmallBytes && finished_ > kFewSegments))
      syncs_at_once_ = true;
    if (syncs_at_once_) {
      if (bytes >= kSmallBytes) std::ranges::for_each(files, [&](const auto& file) { write_back(file.second); });
      return;
    }
    background_.add([files = std::move(files), folder] {
      for (const auto& [name, file] : files) file->start_write_back();
      for (const auto& [name, file] : files) file->sync();
      // The files' folder, and those of the segment, the upload and the chunk.
      std::string path = folder;
      for (int level = 0; level < 4; ++level, path = parent_of(path)) sync_folder(path);
    });
  }

 private:
  /// About 128 MB.
  static constexpr std::size_t kCachedWriteBacks = 32;
  /// Bounds the files that are open.
  static constexpr std::size_t kMaxBacklog = 64;

  static LocalFile open_root(const std::string& root) {
    make_durable_folder(root);
    return {root, O_RDONLY | O_DIRECTORY};
  }

  std::unique_ptr<UploadLayout> layout_;
  LocalFile root_;
  std::atomic<std::size_t> finished_ = 0;
  std::atomic<std::size_t> write_backs_ = 0;
  std::atomic<bool> syncs_at_once_ = false;
  BackgroundWork background_;
};

class FolderUpload final : public SegmentUpload {
 public:
  FolderUpload(FolderSink& sink, SegmentRecord record, const std::string& directory)
      : sink_(sink), record_(std::move(record)), folder_(directory + "/index") {
    make_folders(folder_);
  }

  ~FolderUpload() override {
    try {
      if (!finished_) remove_tree(parent_of(folder_));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the removal of the whole upload tries again, and reports.
    }
  }

  void append(const std::string& file_name, std::span<const char> bytes) override {
    std::unique_lock lock(mutex_);
    std::shared_ptr<LocalFile>& file = files_[file_name];
    lock.unlock();
    if (!file) file = std::make_shared<LocalFile>(folder_ + "/" + file_name, O_WRONLY | O_CREAT | O_EXCL);
    // In pieces that stay in the processor's cache from the hash to the copy.
    constexpr std::size_t kPieceBytes = 512 << 10;
    constexpr std::size_t kWriteBackBytes = 4 << 20;
    std::string_view rest(bytes.data(), bytes.size());
    do {
      const std::string_view piece = rest.substr(0, kPieceBytes);
      checksum_.add(file_name, piece);
      file->append(piece);
      if (file->size() % kWriteBackBytes < piece.size()) sink_.write_back(file);
      rest.remove_prefix(piece.size());
    } while (!rest.empty());
  }

  SegmentRecord finish() override {
    sink_.make_durable(std::move(files_), folder_, checksum_.bytes());
    finished_ = true;
    record_.load_spec = load_spec_of(folder_ + "/");
    record_.bytes = checksum_.bytes();
    record_.checksum = checksum_.finish();
    return std::move(record_);
  }

 private:
  FolderSink& sink_;
  SegmentRecord record_;
  std::string folder_;
  std::mutex mutex_;
  OpenFiles files_;
  SegmentChecksum checksum_;
  bool finished_ = false;
};

std::unique_ptr<SegmentUpload> FolderSink::begin(Interval chunk) {
  return std::make_unique<FolderUpload>(*this, SegmentRecord{layout_->datasource, chunk},
                                        layout_->new_directory(chunk));
}

}  // namespace

std::unique_ptr<SegmentSink> folder_sink(std::unique_ptr<UploadLayout> layout, const Job& job) {
  return std::make_unique<FolderSink>(std::move(layout), job);
}

}  // namespace ovate
