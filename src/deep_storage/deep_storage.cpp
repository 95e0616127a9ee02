#include "deep_storage/deep_storage.h"

#include <unistd.h>

#include <set>

#include "deep_storage/sinks.h"
#include "deep_storage/stores.h"
#include "storage/local_folders.h"

namespace ovate {
namespace {

std::string normal_uri(const std::string& text) {
  const Uri uri = Uri::parse(text);
  if (uri.is_local()) return canonical_path(uri.scheme.empty() ? text : uri.path);
  const std::string scheme = uri.scheme == "s3a" || uri.scheme == "s3n" ? "s3" : uri.scheme;
  if ((scheme != "s3" && scheme != "gs" && scheme != "azure") || uri.authority.empty()) {
    refuse("deep storage must be a folder, s3://BUCKET/PREFIX, gs://BUCKET/PREFIX or azure://CONTAINER/PREFIX, not {}",
           without_secrets(text));
  }
  return scheme + "://" + uri.authority + uri.path.substr(0, uri.path.find_last_not_of('/') + 1);
}

/// Removes local segments for good: the record of what was to be removed goes next, so a power cut must not bring
/// them back.
class FolderRemoval {
 public:
  /// Then removes up to `levels` folders above it, as long as they are empty.
  void remove(const std::string& path, int levels) {
    remove_tree(path);
    note_removed(path);
    prune(parent_of(path), levels);
  }

  void prune(std::string folder, int levels) {
    for (; levels > 0; --levels, folder = parent_of(folder)) {
      if (access(folder.c_str(), F_OK) != 0) continue;
      if (rmdir(folder.c_str()) != 0 && errno != ENOENT) {
        if (errno == ENOTEMPTY || errno == EEXIST) return;
        fail_with_errno("remove", folder);
      }
      note_removed(folder);
    }
  }

  void sync() const {
    for (const std::string& folder : changed_) {
      try {
        sync_folder(folder);
      } catch (const Error&) {
        // Another process may have removed it.
        if (access(folder.c_str(), F_OK) == 0) throw;
      }
    }
  }

 private:
  void note_removed(const std::string& path) {
    changed_.erase(path);
    changed_.insert(parent_of(path));
  }

  std::set<std::string> changed_;
};

bool is_named_as_a_segment(const std::string& path) {
  return path.ends_with("/index/") || path.ends_with("/index") || path.ends_with("/index.zip");
}

}  // namespace

DeepStorage::DeepStorage(const std::string& uri, StoreOptions options)
    : uri_(normal_uri(uri)), options_(std::move(options)) {}

void DeepStorage::check_writable(const Job& job) const {
  const std::string probe = text("{}/.ovate-probe-{}", uri_, random_hex(16));
  const auto store = file_system_for(probe, options_);
  const auto file = store->create(probe, job);
  file->write("ovate");
  file->commit();
  store->remove(probe, job);
}

std::string DeepStorage::new_upload_name() {
  std::string name = format_instant(now());
  std::erase_if(name, [](char letter) { return letter == '-' || letter == ':'; });
  return name + "_" + random_hex(16);
}

std::unique_ptr<SegmentSink> DeepStorage::sink(const std::string& datasource, const std::string& upload,
                                               const Job& job) const {
  auto layout = std::make_unique<UploadLayout>(uri_, datasource, upload);
  if (is_local()) return folder_sink(std::move(layout), job);
  return store_sink(std::move(layout), file_system_for(uri_, options_), job);
}

void DeepStorage::remove_upload(const std::string& datasource, const std::string& upload, const Job& job,
                                std::span<const SegmentRecord> keep) const {
  OVATE_CHECK(!upload.empty());
  std::set<std::string> kept;
  for (const SegmentRecord& segment : keep) {
    if (!segment.is_tombstone()) kept.insert(parent_of(location_of(segment)));
  }
  const std::string chunks = text("{}/{}/", uri_, datasource);
  if (!is_local()) {
    const auto store = file_system_for(uri_, options_);
    for (const FileInfo& file : store->list(chunks, job)) {
      const std::string directory = parent_of(file.uri);
      if (parent_of(directory).ends_with("/" + upload) && !kept.contains(directory)) store->remove(file.uri, job);
    }
    return;
  }
  FolderRemoval removal;
  for (const std::string& chunk : list_folder(chunks)) {
    const std::string folder = text("{}{}/{}", chunks, chunk, upload);
    job.check_cancelled();
    const std::vector<std::string> names = list_folder(folder);
    for (const std::string& name : names) {
      if (!kept.contains(folder + "/" + name)) removal.remove(folder + "/" + name, 2);
    }
    // A task may have died between making one folder and the next.
    if (names.empty() && (access(folder.c_str(), F_OK) == 0 || list_folder(chunks + chunk).empty()))
      removal.prune(folder, 2);
  }
  removal.sync();
}

void remove_segment_files(std::span<const SegmentRecord> segments, const Job& job, const StoreOptions& options) {
  Stores stores(options);
  FolderRemoval removal;
  for (const SegmentRecord& segment : segments) {
    job.check_cancelled();
    if (segment.is_tombstone()) continue;
    const std::string location = location_of(segment);
    if (!Uri::parse(location).is_local()) {
      stores.of(location)->remove(location, job);
    } else if (is_named_as_a_segment(location)) {
      removal.remove(location, 3);
    } else {
      fail("will not remove {}, which is not named as a segment is", location);
    }
  }
  removal.sync();
}

}  // namespace ovate
