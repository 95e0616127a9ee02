#include "task/task.h"

#include "base/parallel.h"
#include "base/strings.h"
#include "catalog/cluster_catalog.h"
#include "task/publish.h"
#include "task/rejects.h"
#include "task/report.h"
#include "task/uploads.h"

namespace ovate {
namespace {

using Status = TaskOutcome::Status;

Status status_of(const std::exception& failure) {
  if (dynamic_cast<const Cancelled*>(&failure) != nullptr) return Status::Cancelled;
  return dynamic_cast<const BadRequest*>(&failure) != nullptr ? Status::BadRequest : Status::Failed;
}

}  // namespace

struct Task::State {
  State(Workspace& workspace, Value document, TaskOptions options)
      : workspace(workspace), options(std::move(options)), plan(std::move(document), this->options) {}

  Workspace& workspace;
  const TaskOptions options;
  TaskPlan plan;
  bool is_submitted = false;
  RowCounts counts;

  /// Guards what follows.
  mutable std::mutex mutex;
  TaskProgress progress;
  std::string log;

  void add_to_log(const std::string& message, bool is_warning) {
    constexpr std::size_t kMaxLogBytes = 1 << 20;
    const std::scoped_lock lock(mutex);
    if (log.size() > kMaxLogBytes) log.erase(0, log.find('\n', kMaxLogBytes / 2) + 1);
    log += text("{} {} {}\n", format_instant(now()), is_warning ? "WARN" : "INFO", message);
  }

  void hear_of(const BadRow& row, const TuningConfig& tuning, RejectsFile& rejects, const Job& job) {
    if (tuning.log_parse_exceptions) job.warn(row.message());
    if (options.keep_rejects && !row.kept && tuning.max_parse_exceptions.value_or(0) != 0) rejects.add(row);
    if (tuning.max_saved_parse_exceptions <= 0) return;
    constexpr std::size_t kMaxSavedBytes = 10'000;
    const std::scoped_lock lock(mutex);
    std::deque<Value>& saved = progress.saved_bad_rows;
    if (std::ssize(saved) == tuning.max_saved_parse_exceptions) saved.pop_front();
    saved.push_back(Value::object(
        {{"input", row.origin.text.size() > kMaxSavedBytes ? quoted_excerpt(row.origin.text) : row.origin.text},
         {"errorType", row.kept ? "processedWithError" : "unparseable"},
         {"details", Value::array({row.message()})},
         {"timeOfExceptionMillis", now()}}));
  }

  void ingest(TaskOutcome& outcome, Job& job) {
    open_upload(workspace, plan, options.upload.empty() ? DeepStorage::new_upload_name() : options.upload, job);
    RejectsFile rejects(workspace.home().rejects_file(plan.spec.id));
    Commit commit;
    try {
      plan.consult(workspace.catalog());
      std::vector<IndexTask> steps;
      with_threads(job.resources.threads, [&] { steps = index_steps(plan, workspace.segments(), job); });
      const auto on_bad_row = [&](const BadRow& row) { hear_of(row, steps.front().tuning, rejects, job); };
      BuiltSegments built = options.build ? options.build(plan, counts, on_bad_row)
                                          : build_segments(workspace, plan, steps, options, counts, on_bad_row, job);
      check_stored_something(steps, counts);
      rejects.sync();
      commit = commit_segments(workspace, plan, steps, std::move(built), job);
    } catch (const UnknownOutcome&) {
      outcome.rejects_file = rejects.keep();
      abandon_upload(workspace, plan, job);
      throw;
    } catch (const std::exception& failure) {
      // The very last sync of a commit can fail after the commit has taken effect.
      if (!workspace.has_cluster() && workspace.home().publication(plan.spec.id, "")) {
        outcome.rejects_file = rejects.keep();
        fail("{}. The segments are published, but a power cut may yet undo that", failure.what());
      }
      close_upload(workspace, plan, std::vector<SegmentRecord>(), job);
      throw;
    }
    outcome.publication = commit.publication;
    outcome.rejects_file = rejects.keep();
    await_served(outcome, job);
    // Whoever interrupted the wait may take the task for failed, and run it again.
    if (workspace.has_cluster() && job.is_cancelled()) return abandon_upload(workspace, plan, job);
    close_committed_upload(workspace, plan, commit, job);
  }

  /// The task has succeeded by now, whatever becomes of the wait.
  void await_served(TaskOutcome& outcome, Job& job) const {
    try {
      workspace.catalog().await_served(outcome.publication, job);
      outcome.is_served = !workspace.has_cluster() || workspace.options().wait_until_served;
    } catch (const Error& error) {
      job.warn(text("the segments are published, but may not be served yet: {}", error.what()));
    }
  }

  void work(TaskOutcome& outcome, Job& job) {
    job.check_cancelled();
    job.progress.begin("planning");
    for (const std::string& warning : plan.spec.warnings) job.warn(warning);
    clear_leftovers(workspace, job);
    const auto* kill = std::get_if<KillRequest>(&plan.spec.body);
    if (kill == nullptr) return ingest(outcome, job);
    const auto remove_files = [&](std::span<const SegmentRecord> segments) {
      remove_segment_files(segments, job, workspace.options().store);
    };
    job.progress.begin("removing");
    outcome.killed = workspace.catalog().kill(*kill, remove_files, job);
  }

  void record(const TaskOutcome& outcome, const Job& job) {
    add_to_log(outcome.succeeded() ? "succeeded" : "failed: " + outcome.error, !outcome.succeeded());
    std::unique_lock lock(mutex);
    progress.job = nullptr;
    progress.outcome = outcome;
    progress.corrections = job.corrections();
    const TaskRecord record{.id = plan.spec.id,
                            .state = outcome.state(),
                            .duration_millis = static_cast<std::int64_t>(outcome.seconds * 1000),
                            .error = outcome.error,
                            .report = task_report(plan.spec, counts, progress),
                            .log = log};
    lock.unlock();
    try {
      if (is_submitted) workspace.home().finish_task(record);
    } catch (const Error& error) {
      job.warn(text("could not record the end of the task: {}", error.what()));
    }
  }
};

Task::Task(Workspace& workspace, Value document, TaskOptions options)
    : state_(std::make_unique<State>(workspace, std::move(document), std::move(options))) {}

Task::~Task() = default;

const TaskSpec& Task::spec() const { return state_->plan.spec; }
const std::string& Task::id() const { return spec().id; }
const std::string& Task::datasource() const { return spec().datasource; }
const RowCounts& Task::counts() const { return state_->counts; }

std::vector<Interval> Task::intervals() const {
  if (const auto* kill = std::get_if<KillRequest>(&spec().body)) return {kill->interval};
  const auto* index = std::get_if<IndexTask>(&spec().body);
  if (index == nullptr) return {std::get<CompactTask>(spec().body).interval.value_or(kEternity)};
  const GranularitySpec& granularity = index->schema.granularity;
  if (granularity.intervals.empty()) return {kEternity};
  CommitRequest widest{.dropped = granularity.intervals};
  if (!granularity.intervals_are_chunks) widest.chunk_granularity = granularity.segment;
  return widest.touched_intervals();
}

void Task::submit() {
  if (state_->is_submitted) return;
  Value payload = without_secrets(state_->plan.document);
  payload.set("id", id());
  state_->workspace.home().add_task(
      {.id = id(), .type = spec().type, .datasource = datasource(), .created = now(), .payload = std::move(payload)});
  state_->is_submitted = true;
}

TaskOutcome Task::run(Job& job) {
  const Instant start = now();
  const auto listener = job.on_message;
  job.on_message = [&](const std::string& message, bool is_warning) {
    state_->add_to_log(message, is_warning);
    if (listener) listener(message, is_warning);
  };
  state_->add_to_log(text("running {} on {} threads", id(), job.resources.threads), false);
  {
    const std::scoped_lock lock(state_->mutex);
    state_->progress.job = &job;
  }
  TaskOutcome outcome;
  try {
    submit();
    state_->work(outcome, job);
  } catch (const std::exception& failure) {
    outcome.status = status_of(failure);
    outcome.error = message_of(failure);
  }
  outcome.seconds = static_cast<double>(now() - start) / 1000;
  job.on_message = listener;
  state_->record(outcome, job);
  return outcome;
}

Value Task::report() const {
  const std::scoped_lock lock(state_->mutex);
  return task_report(spec(), state_->counts, state_->progress);
}

std::string Task::log() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->log;
}

}  // namespace ovate
