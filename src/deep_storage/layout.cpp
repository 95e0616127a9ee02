#include "deep_storage/layout.h"

#include "base/error.h"
#include "storage/uri.h"

namespace ovate {

Value load_spec_of(const std::string& location) {
  const Uri uri = Uri::parse(location);
  if (uri.is_local()) return Value::object({{"type", "local"}, {"path", location}});
  if (uri.scheme == "gs") return Value::object({{"type", "google"}, {"bucket", uri.authority}, {"path", uri.key()}});
  if (uri.scheme == "azure") {
    return Value::object({{"type", "azure"}, {"containerName", uri.authority}, {"blobPath", uri.key()}});
  }
  return Value::object({{"type", "s3_zip"}, {"bucket", uri.authority}, {"key", uri.key()}, {"S3Schema", "s3n"}});
}

std::string location_of(const SegmentRecord& segment) {
  const JsonReader spec(segment.load_spec, "loadSpec");
  const std::string type = spec["type"].as_string();
  if (type == "local" || type == "hdfs") return spec["path"].as_string();
  if (type == "s3_zip") return text("s3://{}/{}", spec["bucket"].as_string(), spec["key"].as_string());
  if (type == "google") return text("gs://{}/{}", spec["bucket"].as_string(), spec["path"].as_string());
  if (type == "azure") return text("azure://{}/{}", spec["containerName"].as_string(), spec["blobPath"].as_string());
  fail("ovate cannot reach deep storage of the type {}", quoted_excerpt(type));
}

std::string UploadLayout::new_directory(Interval chunk) {
  const auto spell = [&](Instant time) {
    std::string spelled = format_instant(time);
    // On Azure, Druid uses ISO's basic format.
    if (root.starts_with("azure:")) {
      spelled.erase(std::remove_if(spelled.begin() + 1, spelled.end(), [](char c) { return c == '-' || c == ':'; }),
                    spelled.end());
    }
    return spelled;
  };
  return text("{}/{}/{}_{}/{}/{}_{}", root, datasource, spell(chunk.start), spell(chunk.end), upload, count_++,
              sink_name_);
}

}  // namespace ovate
