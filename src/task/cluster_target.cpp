#include "task/cluster_target.h"

#include <unistd.h>

#include <cstdlib>

#include "catalog/cluster_commit.h"
#include "cluster/lock_holder.h"
#include "cluster/preflight.h"
#include "spec/task_spec.h"
#include "storage/stores.h"
#include "storage/uri.h"

namespace ovate {
namespace {

constexpr std::int64_t kRetryWindowMillis = std::int64_t{30} * 24 * 3600 * 1000;

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

/// Druid accepts segments whose files it cannot find, so make sure that its folder is this machine's too. A new
/// cluster has not made the folder itself yet.
void check_folder_is_shared(const std::string& folder, const Timeline& stored) {
  const auto is_here = [](const SegmentPtr& segment) { return exists(segment->load_spec["path"].as_string()); };
  std::vector<SegmentPtr> local = stored.segments();
  std::erase_if(local, [](const SegmentPtr& segment) { return segment->load_spec["type"] != Value("local"); });
  const std::string parent = folder.substr(0, folder.rfind('/', folder.size() - 2));
  if (local.empty() ? exists(folder) || exists(parent) : std::ranges::any_of(local, is_here)) return;
  fail(
      "the cluster keeps its segments in {}, which this machine does not share. Mount it at that path, or use `ovate "
      "load --staging`",
      folder);
}

bool has_s3_endpoint(const StoreOptions& store) {
  return !store.endpoint.empty() || !from_environment(kS3EndpointVariables).empty();
}

std::string find_prefix(Catalog& catalog, const std::string& bucket_uri, const std::string& datasource,
                        const Job& job) {
  if (auto uri = with_prefix_in_use(bucket_uri, *catalog.timeline(datasource))) return *uri;
  for (const std::string& other : catalog.datasources()) {
    job.check_cancelled();
    if (auto uri = with_prefix_in_use(bucket_uri, *catalog.timeline(other))) return *uri;
  }
  fail("the cluster hides its druid.storage.baseKey, and has no segment that shows it: give --deep-storage {}BASE_KEY",
       bucket_uri);
}

}  // namespace

ClusterTarget::ClusterTarget(const WorkspaceOptions& options, Home& home)
    : options_(options), home_(home), druid_(options.cluster_options()), catalog_(druid_, options.wait_until_served) {}

DeepStorage ClusterTarget::prepare(const std::string& datasource, const Value& task, Job& job) {
  check_can_publish(druid_, datasource, options_.allow_newer_druid, job);
  if (options_.wait_until_served) check_can_await(druid_, datasource, job);
  DeepStorage storage = find_storage(datasource, job);
  storage.check_writable(job);
  settle_abandoned(datasource, task, job);
  return storage;
}

DeepStorage ClusterTarget::find_storage(const std::string& datasource, Job& job) {
  if (!options_.deep_storage.empty()) return DeepStorage(options_.deep_storage, options_.store);
  const ClusterStorage found = find_deep_storage(druid_, job);
  if (Uri::parse(found.uri).is_local()) check_folder_is_shared(found.uri, *catalog_.timeline(datasource));
  if (!found.s3_endpoint.empty() && !has_s3_endpoint(options_.store)) {
    fail("the cluster keeps {} at {}: set OVATE_S3_ENDPOINT to that service's URL", found.uri,
         without_secrets(std::string_view(found.s3_endpoint)));
  }
  return DeepStorage(found.lacks_prefix ? find_prefix(catalog_, found.uri, datasource, job) : found.uri,
                     options_.store);
}

bool ClusterTarget::settle(const UploadRecord& upload, const Job& job) {
  std::vector<SegmentRecord> published;
  if (const auto attempt = home_.publication(upload.task_id, upload.cluster)) {
    end_lock_holders(druid_, upload.datasource, upload.task_id);
    published = published_part(*attempt, TaskActions(druid_, upload.datasource), job);
  }
  DeepStorage(upload.deep_storage, options_.store).remove_upload(upload.datasource, upload.name, job, published);
  job.log(published.empty() ? text("removed what the task {} left behind", upload.task_id)
                            : text("the interrupted task {} did publish its segments", upload.task_id));
  return !appended_by(upload.task_id, published).empty();
}

void ClusterTarget::settle_abandoned(const std::string& datasource, const Value& task, const Job& job) {
  for (const UploadRecord& upload : home_.abandoned_uploads()) {
    if (upload.cluster != options_.cluster) continue;
    const std::optional<TaskRecord> lost = home_.task(upload.task_id);
    const bool is_retry = lost && upload.datasource == datasource &&
                          lost->payload["spec"]["ioConfig"] == without_secrets(task)["spec"]["ioConfig"];
    bool has_appended = false;
    try {
      has_appended = settle(upload, job);
    } catch (const Error& error) {
      job.check_cancelled();
      if (is_retry && home_.publication(upload.task_id, upload.cluster))
        fail("cannot tell whether the interrupted task {} published these rows: {}", upload.task_id, error.what());
      job.warn(
          text("could not clear up after the task {}: {}. A later task will try again", upload.task_id, error.what()));
      continue;
    }
    // Other tasks may run before the retry does.
    if (has_appended && !is_retry && lost && now() - lost->created < kRetryWindowMillis) continue;
    home_.remove_upload(upload.name);
    if (has_appended && is_retry) {
      fail(
          "the interrupted task {} did append its rows to {}, so this one stops before it stores them twice. If it has "
          "other rows, run it again",
          upload.task_id, datasource);
    }
  }
}

}  // namespace ovate
