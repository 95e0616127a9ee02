#include "cluster/preflight.h"

#include <charconv>

#include "cluster/served.h"
#include "cluster/task_actions.h"
#include "storage/uri.h"

namespace ovate {
namespace {

/// The releases whose task actions were checked, by running them or against their source.
constexpr int kOldestChecked = 33;
constexpr int kNewestChecked = 38;

constexpr std::string_view kStagedRoute = "`ovate load --staging` needs only the right to submit tasks";

void check_version(DruidClient& druid, bool allow_newer, const Job& job) {
  const Value status = druid.call(Service::Overlord, {"/status"}, job);
  const std::string version = status["version"].is_string() ? status["version"].as_string() : "of no known version";
  int major = kNewestChecked + 1;
  std::from_chars(version.data(), version.data() + version.size(), major);
  if (major > kNewestChecked && !allow_newer) {
    fail(
        "{} is Druid {}, and ovate publishes through an internal API that was checked only up to Druid {}. Give "
        "--allow-newer-druid to go on",
        druid.url(), version, kNewestChecked);
  }
  if (major < kOldestChecked) {
    job.warn(text("{} is Druid {}; ovate was checked from Druid {} on", druid.url(), version, kOldestChecked));
  }
}

void check_actions(DruidClient& druid, const std::string& datasource, bool allow_newer, const Job& job) {
  try {
    check_version(druid, allow_newer, job);
    TaskActions(druid, datasource).find({datasource + "_1970-01-01T00:00:00.000Z_1970-01-02T00:00:00.000Z_0"}, job);
  } catch (const DruidError& error) {
    if (error.status == 403)
      fail("publishing needs READ and WRITE on Druid's STATE: {}. {}", error.what(), kStagedRoute);
    if (error.status != 400 && error.status != 404) throw;
    fail("this server lacks the task actions that publishing needs: {}. {}", error.what(), kStagedRoute);
  }
}

void check_write_right(DruidClient& druid, const std::string& datasource, const Job& job) {
  try {
    // Druid checks the right before it finds that the request selects no segment.
    const std::string path = text("/druid/indexer/v1/datasources/{}/markUsed", percent_encode(datasource));
    druid.call(Service::Overlord, {path, Value::object()}, job);
  } catch (const DruidError& error) {
    if (error.is_denial()) fail("publishing needs WRITE on the DATASOURCE {}: {}", datasource, error.what());
    if (error.is_transient()) throw;
  }
}

}  // namespace

void check_can_publish(DruidClient& druid, const std::string& datasource, bool allow_newer_druid, const Job& job) {
  check_actions(druid, datasource, allow_newer_druid, job);
  check_write_right(druid, datasource, job);
}

void check_can_await(DruidClient& druid, const std::string& datasource, const Job& job) {
  try {
    served_parts(druid, datasource, {0, 1}, job);
  } catch (const Error& error) {
    job.check_cancelled();
    fail("waiting for the rows needs the Broker, and READ on the DATASOURCE {}: {}. Or give --no-wait", datasource,
         error.what());
  }
}

ClusterStorage deep_storage_in(const Value& properties) {
  const JsonReader json(properties);
  const auto in_store = [&](std::string_view scheme, std::string_view bucket, std::string_view prefix) {
    if (!json[bucket]) fail("the cluster does not show its {}: give --deep-storage", bucket);
    return text("{}://{}/{}", scheme, json[bucket].as_string(), json[prefix].string_or(""));
  };
  const std::string type = json["druid.storage.type"].string_or("local");
  if (type == "google") return {in_store("gs", "druid.google.bucket", "druid.google.prefix")};
  if (type == "azure") return {in_store("azure", "druid.azure.container", "druid.azure.prefix")};
  if (type == "s3") {
    const std::string endpoint = json["druid.s3.endpoint.url"].string_or("");
    const bool is_amazon = endpoint.find(".amazonaws.com") != std::string::npos;
    return {in_store("s3", "druid.storage.bucket", "druid.storage.baseKey"), is_amazon ? "" : endpoint,
            !json["druid.storage.baseKey"]};
  }
  if (type != "local") fail("ovate cannot write to the cluster's deep storage, of type {}. {}", type, kStagedRoute);
  const JsonReader folder = json["druid.storage.storageDirectory"];
  if (!folder) fail("the cluster does not say where its deep storage is: give --deep-storage");
  const std::string path = folder.as_string();
  return {path.starts_with('/') ? path : text("{}/{}", json["user.dir"].string_or(""), path)};
}

std::optional<std::string> with_prefix_in_use(const std::string& bucket_uri, const Timeline& stored) {
  std::optional<std::string> found;
  std::string_view newest;
  for (const SegmentPtr& segment : stored.segments()) {
    const Value& place = segment->load_spec;
    if (place["type"] != "s3_zip" || place["bucket"] != Value(Uri::parse(bucket_uri).authority)) continue;
    const std::string& key = place["key"].as_string();
    const std::size_t end = key.rfind(text("{}/{}_", segment->datasource, format_instant(segment->interval.start)));
    if (end == std::string::npos || segment->version < newest) continue;
    newest = segment->version;
    found = bucket_uri + key.substr(0, end);
  }
  return found;
}

ClusterStorage find_deep_storage(DruidClient& druid, const Job& job) {
  try {
    return deep_storage_in(druid.call(Service::Overlord, {"/status/properties"}, job));
  } catch (const DruidError& error) {
    if (error.is_transient()) throw;
    fail("finding the deep storage needs READ on Druid's CONFIG: {}. Or give --deep-storage", error.what());
  }
}

}  // namespace ovate
