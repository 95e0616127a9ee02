#include "input/source_files.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "base/strings.h"
#include "deep_storage/stores.h"
#include "input/glob.h"
#include "input/markers.h"
#include "input/source_access.h"
#include "storage/side_by_side.h"
#include "storage/uri.h"

namespace ovate {
namespace {

using Store = FileSource::Store;

bool is_hidden_from_hadoop(std::string_view name) { return name.starts_with('_') || name.starts_with('.'); }

std::string_view file_name(std::string_view uri) { return uri.substr(uri.rfind('/') + 1); }

void check_scheme(Store store, const std::string& uri) {
  const std::string scheme = Uri::parse(uri).scheme;
  const auto expect = [&](bool fits, std::string_view wanted) {
    if (!fits) refuse("inputSource: expected {}, found {}", wanted, quoted_excerpt(without_secrets(uri)));
  };
  switch (store) {
    case Store::Local:
      return expect(scheme.empty() || scheme == "file", "a path");
    case Store::S3:
      return expect(scheme.starts_with("s3"), "s3://BUCKET/KEY");
    case Store::Azure:
      return expect(scheme == "azure", "azure://CONTAINER/PATH");
    case Store::AzureStorage:
      return expect(scheme == "azurestorage", "azureStorage://ACCOUNT/CONTAINER/PATH");
    case Store::Google:
      return expect(scheme == "gs", "gs://BUCKET/PATH");
    case Store::Http:
      return expect(scheme == "http" || scheme == "https", "an http or https URL");
    case Store::Hdfs:
      return expect(!scheme.starts_with("http"), "a path or a URI that Hadoop can read");
  }
}

class Listing {
 public:
  Listing(const FileSource& source, const SourcePolicy& policy, Job& job)
      : source_(source), policy_(policy), job_(job), stores_(store_options(source, policy)) {
    if (source.name_filter) name_filter_.emplace(*source.name_filter, Glob::Dialect::Wildcard);
    if (source.object_glob) object_glob_.emplace(*source.object_glob, Glob::Dialect::Java);
  }

  std::vector<SourceFile> run() && {
    add_named_files();
    for (const std::string& prefix : source_.prefixes) add_prefix(locate(prefix));
    for (const std::string& pattern : source_.patterns) add_pattern(locate(pattern));
    if (!skipped_.empty()) {
      job_.note_correction(text("marker and checksum files, such as {}, were not read as data", file_name(skipped_)));
    }
    if (files_.empty()) fail("the input source matches no file with data: {}", describe_source());
    return std::move(files_);
  }

 private:
  /// A spec's URI as its store spells it.
  std::string locate(const std::string& written) const {
    check_scheme(source_.store, written);
    const Uri uri = Uri::parse(written);
    if (uri.is_local()) return uri.path;
    if (source_.store == Store::Http) return written;
    if (uri.authority.find('@') != std::string::npos) {
      refuse("inputSource: {} has credentials in its URI: give them in properties or in the environment",
             without_secrets(written));
    }
    const std::string path = source_.store == Store::Hdfs ? uri.path : percent_decode(uri.path);
    return text("{}://{}{}", written.substr(0, uri.scheme.size()), uri.authority, path.empty() ? "/" : path);
  }

  std::string permitted(const std::string& uri) const {
    return Uri::parse(uri).is_local() ? readable_path(uri, policy_) : uri;
  }

  SourceFile file_at(const std::string& uri, std::uint64_t size) {
    return {.name = without_secrets(uri), .size = size, .uri = permitted(uri), .store = stores_.of(uri)};
  }

  bool passes_object_glob(const std::string& uri) const {
    if (!object_glob_) return true;
    const std::string key = Uri::parse(uri).key();
    return object_glob_->matches(source_.store == Store::AzureStorage ? key.substr(key.find('/') + 1) : key);
  }

  void add_named_files() {
    std::vector<SourceFile> named;
    for (const std::string& written : source_.files) {
      if (const std::string uri = locate(written); passes_object_glob(uri)) named.push_back(file_at(uri, 0));
    }
    side_by_side(named.size(), [&](std::size_t index) {
      SourceFile& file = named[index];
      const std::optional<FileInfo> found = file.store->find(file.uri, job_);
      if (!found) fail("cannot read {}: there is no such file", file.name);
      file.size = found->size;
    });
    for (SourceFile& file : named) {
      if (source_.store == Store::Local && !named_paths_.insert(absolute(file.name)).second) continue;
      files_.push_back(std::move(file));
    }
  }

  void add_prefix(const std::string& prefix) {
    const bool is_local = source_.store == Store::Local;
    if (is_local) readable_path(prefix, policy_);
    const std::size_t depth = is_local ? prefix.size() : prefix.rfind('/');
    for (const FileInfo& file : stores_.of(prefix)->list(prefix, job_)) {
      if (file.size == 0 || !passes_object_glob(file.uri)) continue;
      if (name_filter_ && !name_filter_->matches(file_name(file.uri))) continue;
      if (!named_paths_.empty() && named_paths_.contains(absolute(file.uri))) continue;
      if (is_marker(std::string_view(file.uri).substr(depth))) {
        skipped_ = file.uri;
      } else {
        files_.push_back(file_at(file.uri, file.size));
      }
    }
  }

  void add_pattern(const std::string& pattern) {
    const Glob glob(pattern, Glob::Dialect::Hadoop);
    const std::string& start = glob.fixed_start();
    const std::size_t depth = start.rfind('/') + 1;
    permitted(glob.is_fixed() ? start : start.substr(0, depth));
    const FileSystem& store = *stores_.of(pattern);
    std::vector<FileInfo> found;
    if (!glob.is_fixed()) {
      found = store.list_starting_with(start, job_);
    } else if (const std::optional<FileInfo> file = start.ends_with('/') ? std::nullopt : store.find(start, job_)) {
      found = {*file};
    } else {
      found = store.list(start.ends_with('/') ? start : start + '/', job_);
    }
    std::erase_if(found, [&](const FileInfo& file) {
      const std::string_view below = std::string_view(file.uri).substr(glob.is_fixed() ? start.size() : depth);
      return !glob.matches(file.uri) || std::ranges::any_of(split(below, '/'), is_hidden_from_hadoop);
    });
    if (found.empty()) fail("the input path {} matches no file", without_secrets(pattern));
    std::ranges::sort(found, {}, &FileInfo::uri);
    // An empty file counts as a match: it is how Hive writes an ORC table with no rows.
    for (const FileInfo& file : found) {
      if (file.size > 0 || files_.empty()) files_.push_back(file_at(file.uri, file.size));
    }
  }

  static std::string absolute(const std::string& path) { return std::filesystem::absolute(path).lexically_normal(); }

  std::string describe_source() const {
    constexpr std::size_t kMaxShown = 5;
    std::vector<std::string> places;
    for (const auto* list : {&source_.files, &source_.prefixes, &source_.patterns}) {
      for (const std::string& uri : *list) {
        if (places.size() < kMaxShown) places.push_back(without_secrets(uri));
      }
    }
    const auto& filter = source_.object_glob ? source_.object_glob : source_.name_filter;
    return join(places, ", ") + (filter ? text(" with the filter {}", quoted_excerpt(*filter)) : "");
  }

  const FileSource& source_;
  const SourcePolicy& policy_;
  Job& job_;
  Stores stores_;
  std::optional<Glob> name_filter_;
  std::optional<Glob> object_glob_;
  /// Druid reads a local file once, even if `files` repeats it or `baseDir` holds it too.
  std::set<std::string> named_paths_;
  std::string skipped_;
  std::vector<SourceFile> files_;
};

}  // namespace

Value SourceFile::system_field(std::string_view field) const {
  constexpr std::string_view kLegalInPath = "/:@!$&'()*+,;=";
  const Uri parts = Uri::parse(name);
  const bool is_http = parts.scheme.starts_with("http");
  const bool is_object = !parts.is_local() && !is_http && !parts.scheme.ends_with("hdfs");
  if (field == "__file_bucket") return is_object ? Value(parts.authority) : Value();
  if (field == "__file_path") return is_object ? parts.key() : is_http ? percent_decode(parts.path) : parts.path;
  if (parts.is_local()) return "file:" + percent_encode(std::filesystem::absolute(name).native(), kLegalInPath);
  return is_http ? name : percent_encode(name, kLegalInPath);
}

std::vector<SourceFile> list_files(const FileSource& source, const SourcePolicy& policy, Job& job) {
  return Listing(source, policy, job).run();
}

}  // namespace ovate
