#include "task/uploads.h"

#include <unistd.h>

#include <future>

namespace ovate {
namespace {

/// Every segment that the home knows may be in the upload, as far as anyone can tell after a crash.
std::vector<SegmentRecord> segments_to_keep(Home& home, const UploadRecord& upload) {
  std::vector<SegmentRecord> keep = home.unused_segments(upload.datasource);
  const std::shared_ptr<const Timeline> timeline = home.timeline(upload.datasource);
  for (const SegmentPtr& segment : timeline->segments()) keep.push_back(*segment);
  if (const auto publication = home.publication(upload.task_id, "")) {
    keep.insert(keep.end(), publication->added.begin(), publication->added.end());
  }
  return keep;
}

void warn_on_failure(const Job& job, std::string_view what, const std::function<void()>& work) {
  try {
    work();
  } catch (const Cancelled&) {
    job.log(text("the next task will remove {}", what));
  } catch (const std::exception& error) {
    job.warn(text("could not remove {}: {}. A later task will try again", what, error.what()));
  }
}

/// Runs `work` under a job of its own, which outlasts a cancelled `job` by a moment.
void with_grace(const Job& job, const std::function<void(const Job&)>& work) {
  constexpr int kGraceSteps = 20;
  Job cleaning(job.resources);
  std::future<void> done = std::async(std::launch::async, work, std::cref(cleaning));
  for (int steps = 0; done.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready;) {
    if (job.is_cancelled() && ++steps > kGraceSteps) cleaning.cancel();
  }
  done.get();
}

}  // namespace

void open_upload(Workspace& workspace, TaskPlan& plan, const std::string& name, Job& job) {
  const std::string& datasource = plan.spec.datasource;
  plan.deep_storage = workspace.deep_storage(datasource, plan.document, job).uri();
  workspace.home().add_upload({name, plan.spec.id, datasource, plan.deep_storage, workspace.options().cluster});
  plan.upload = name;
}

void close_upload(Workspace& workspace, const TaskPlan& plan, const std::optional<std::vector<SegmentRecord>>& keep,
                  const Job& job) {
  warn_on_failure(job, "the task's unpublished files", [&] {
    if (keep) {
      with_grace(job, [&](const Job& cleaning) {
        DeepStorage(plan.deep_storage, workspace.options().store)
            .remove_upload(plan.spec.datasource, plan.upload, cleaning, *keep);
      });
    }
    workspace.home().remove_upload(plan.upload);
  });
}

void abandon_upload(Workspace& workspace, const TaskPlan& plan, const Job& job) {
  warn_on_failure(job, "the task's claim on its files", [&] { workspace.home().abandon_upload(plan.upload); });
}

void clear_leftovers(Workspace& workspace, const Job& job) {
  Home& home = workspace.home();
  const StoreOptions& store = workspace.options().store;
  for (const UploadRecord& upload : home.abandoned_uploads()) {
    if (!upload.cluster.empty()) continue;
    warn_on_failure(job, text("what the task {} left behind", upload.task_id), [&] {
      DeepStorage(upload.deep_storage, store)
          .remove_upload(upload.datasource, upload.name, job, segments_to_keep(home, upload));
      if (!home.publication(upload.task_id, "")) unlink(home.rejects_file(upload.task_id).c_str());
      home.remove_upload(upload.name);
      job.log(text("removed what the task {} left behind", upload.task_id));
    });
  }
  warn_on_failure(job, "the files of an interrupted kill task", [&] {
    home.finish_kills([&](std::span<const SegmentRecord> segments) { remove_segment_files(segments, job, store); });
  });
}

}  // namespace ovate
