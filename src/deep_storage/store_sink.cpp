#include "deep_storage/background_work.h"
#include "deep_storage/checksum.h"
#include "deep_storage/sinks.h"
#include "deep_storage/zip_archive.h"

namespace ovate {
namespace {

class StoreSink final : public SegmentSink {
 public:
  StoreSink(std::unique_ptr<UploadLayout> layout, std::shared_ptr<const FileSystem> store, const Job& job)
      : layout_(std::move(layout)), store_(std::move(store)), transfers_(job.resources), background_(job) {}
  ~StoreSink() override { transfers_.cancel(); }

  std::unique_ptr<SegmentUpload> begin(Interval chunk) override;
  void flush() override { background_.wait_until_backlog_is(0); }

  void upload(std::shared_ptr<const NamedFiles> files, const std::string& location) {
    // Bounds the temporary files when the network is slower than the encoding.
    constexpr std::size_t kMaxBacklog = 12;
    background_.wait_until_backlog_is(kMaxBacklog);
    background_.add([this, files = std::move(files), location] {
      const LocalFile zipped = zip_files(*files, transfers_);
      send(zipped, location);
    });
  }

 private:
  void send(const LocalFile& zipped, const std::string& location) const {
    const std::unique_ptr<WritableFile> object = store_->create(location, transfers_);
    Buffer<char> piece(std::min<std::uint64_t>(zipped.size(), 4 << 20));
    for (std::uint64_t offset = 0; offset < zipped.size(); offset += piece.size()) {
      transfers_.check_cancelled();
      object->write(zipped.read_at(offset, piece));
    }
    object->commit();
  }

  std::unique_ptr<UploadLayout> layout_;
  std::shared_ptr<const FileSystem> store_;
  /// Ends with the sink, so that a failed task need not wait for its uploads.
  Job transfers_;
  BackgroundWork background_;
};

class StoreUpload final : public SegmentUpload {
 public:
  StoreUpload(StoreSink& sink, SegmentRecord record, std::string temp_dir)
      : sink_(sink), record_(std::move(record)), temp_dir_(std::move(temp_dir)) {}

  void append(const std::string& file_name, std::span<const char> bytes) override {
    std::unique_lock lock(mutex_);
    auto file = files_.find(file_name);
    if (file == files_.end()) file = files_.emplace(file_name, LocalFile::temporary(temp_dir_)).first;
    lock.unlock();
    checksum_.add(file_name, {bytes.data(), bytes.size()});
    file->second.append({bytes.data(), bytes.size()});
  }

  SegmentRecord finish() override {
    sink_.upload(std::make_shared<const NamedFiles>(std::move(files_)), location_of(record_));
    record_.bytes = checksum_.bytes();
    record_.checksum = checksum_.finish();
    return std::move(record_);
  }

 private:
  StoreSink& sink_;
  SegmentRecord record_;
  std::string temp_dir_;
  std::mutex mutex_;
  NamedFiles files_;
  SegmentChecksum checksum_;
};

std::unique_ptr<SegmentUpload> StoreSink::begin(Interval chunk) {
  SegmentRecord record{.datasource = layout_->datasource,
                       .interval = chunk,
                       .load_spec = load_spec_of(layout_->new_directory(chunk) + "/index.zip")};
  return std::make_unique<StoreUpload>(*this, std::move(record), transfers_.resources.temp_dir);
}

}  // namespace

std::unique_ptr<SegmentSink> store_sink(std::unique_ptr<UploadLayout> layout, std::shared_ptr<const FileSystem> store,
                                        const Job& job) {
  return std::make_unique<StoreSink>(std::move(layout), std::move(store), job);
}

}  // namespace ovate
