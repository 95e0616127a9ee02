#include "deep_storage/segment_cache.h"

#include <fcntl.h>

#include <list>
#include <unordered_map>

#include "deep_storage/checksum.h"
#include "deep_storage/layout.h"
#include "deep_storage/segment_sink.h"
#include "deep_storage/stores.h"
#include "deep_storage/zip_archive.h"
#include "storage/local_folders.h"

namespace ovate {
namespace {

/// Each open segment takes a few of the 65,530 mappings that a process may have.
constexpr std::size_t kMaxOpenSegments = 4096;
constexpr std::int64_t kMaxUnpackedBytes = std::int64_t{16} << 30;

bool is_local_folder(const std::string& location) {
  return Uri::parse(location).is_local() && !location.ends_with(".zip");
}

LocalFile download(const FileSystem& store, const std::string& location, const std::string& temp_dir, const Job& job) {
  const std::unique_ptr<ReadableFile> object = store.open(location, job);
  LocalFile copy = LocalFile::temporary(temp_dir);
  Buffer<char> piece(std::min<std::uint64_t>(object->size(), 16 << 20));
  while (copy.size() < object->size()) {
    job.check_cancelled();
    copy.append({piece.data(), object->read_at(copy.size(), piece)});
  }
  return copy;
}

}  // namespace

struct SegmentCache::State {
  struct Entry {
    std::string location;
    std::int64_t unpacked_bytes = 0;
    /// Held while the segment is fetched, so that it is fetched once.
    std::mutex opening;
    std::shared_ptr<const SegmentReader> reader;
  };
  using Entries = std::list<std::shared_ptr<Entry>>;

  State(std::string temp_dir, StoreOptions options) : temp_dir(std::move(temp_dir)), stores(std::move(options)) {}

  const std::string temp_dir;
  Stores stores;
  std::mutex mutex;
  Entries latest_first;
  std::unordered_map<std::string, Entries::iterator> by_location;
  std::int64_t unpacked_bytes = 0;

  bool has_unpacked(const SegmentRecord& segment) {
    const std::string location = location_of(segment);
    const std::scoped_lock lock(mutex);
    return !is_local_folder(location) && by_location.contains(location);
  }

  std::shared_ptr<Entry> entry_for(const SegmentRecord& segment) {
    const std::string location = location_of(segment);
    const std::scoped_lock lock(mutex);
    if (const auto known = by_location.find(location); known != by_location.end()) {
      latest_first.splice(latest_first.begin(), latest_first, known->second);
      return latest_first.front();
    }
    while (by_location.size() >= kMaxOpenSegments || unpacked_bytes > kMaxUnpackedBytes) {
      unpacked_bytes -= latest_first.back()->unpacked_bytes;
      by_location.erase(latest_first.back()->location);
      latest_first.pop_back();
    }
    latest_first.push_front(std::make_shared<Entry>(location, is_local_folder(location) ? 0 : segment.bytes));
    by_location[location] = latest_first.begin();
    unpacked_bytes += latest_first.front()->unpacked_bytes;
    return latest_first.front();
  }

  std::vector<SegmentFile> files_at(const std::string& location, std::int64_t stated_bytes, const Job& job) {
    const std::uint64_t max_bytes = 2 * stated_bytes + (1 << 30);
    std::vector<SegmentFile> files;
    if (is_local_folder(location)) {
      const std::string folder = location.ends_with('/') ? location : location + "/";
      for (const std::string& name : list_folder(folder))
        files.push_back(map_file(LocalFile(folder + name, O_RDONLY), name));
    } else if (Uri::parse(location).is_local()) {
      files = unzip_files(LocalFile(location, O_RDONLY), max_bytes, temp_dir, job);
    } else if (const auto store = stores.of(location); location.ends_with('/')) {
      for (const FileInfo& file : store->list(location, job)) {
        files.push_back(map_file(download(*store, file.uri, temp_dir, job), file.uri.substr(location.size())));
      }
    } else {
      files = unzip_files(download(*store, location, temp_dir, job), max_bytes, temp_dir, job);
    }
    if (files.empty()) fail("there are no files at {}", location);
    return files;
  }

  std::vector<SegmentFile> fetch(const SegmentRecord& segment, const Job& job) {
    try {
      return files_at(location_of(segment), segment.bytes, job);
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      fail("cannot read the segment {}: {}", segment.id(), error.what());
    }
  }

  std::shared_ptr<const SegmentReader> read(const SegmentRecord& segment, const Job& job) {
    return std::make_shared<const SegmentReader>(fetch(segment, job), segment.id());
  }
};

SegmentCache::SegmentCache(std::string temp_dir, StoreOptions options)
    : state_(std::make_unique<State>(std::move(temp_dir), std::move(options))) {}

SegmentCache::~SegmentCache() = default;

std::shared_ptr<const SegmentReader> SegmentCache::open(const SegmentRecord& segment, const Job& job) {
  const std::shared_ptr<State::Entry> entry = state_->entry_for(segment);
  const std::scoped_lock lock(entry->opening);
  if (!entry->reader) entry->reader = state_->read(segment, job);
  return entry->reader;
}

std::shared_ptr<const SegmentReader> SegmentCache::open_once(const SegmentRecord& segment, const Job& job) {
  return state_->has_unpacked(segment) ? open(segment, job) : state_->read(segment, job);
}

std::shared_ptr<const SegmentReader> SegmentCache::open_location(const std::string& location, const Job& job) {
  return std::make_shared<const SegmentReader>(state_->files_at(location, kMaxUnpackedBytes, job), location);
}

Value SegmentCache::copy(const SegmentRecord& segment, Interval chunk, SegmentSink& sink, const Job& job) {
  const std::unique_ptr<SegmentUpload> upload = sink.begin(chunk);
  for (const SegmentFile& file : state_->fetch(segment, job)) upload->append(file.name, file.bytes);
  const SegmentRecord copied = upload->finish();
  sink.flush();
  return copied.load_spec;
}

void SegmentCache::verify(const SegmentRecord& segment, const Job& job) {
  std::vector<SegmentFile> files = state_->fetch(segment, job);
  SegmentChecksum checksum;
  for (const SegmentFile& file : files) checksum.add(file.name, file.bytes);
  if (checksum.bytes() != segment.bytes) {
    fail("the segment {} is damaged: its files hold {} bytes, not {}", segment.id(), checksum.bytes(), segment.bytes);
  }
  if (!segment.checksum.empty() && checksum.finish() != segment.checksum) {
    fail("the segment {} is damaged: its files do not match their checksum", segment.id());
  }
  job.check_cancelled();
  SegmentReader(std::move(files), segment.id()).verify();
}

}  // namespace ovate
