#include "server/task_queue.h"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "ingest/ingest.h"
#include "server/log.h"
#include "server/metrics.h"
#include "server/router.h"
#include "spec/task_spec.h"

namespace ovate {

namespace {

using LiveTaskPtr = std::shared_ptr<LiveTask>;

constexpr std::size_t kMaxLiveTasks = 1000;

bool overlap(const std::vector<Interval>& left, const std::vector<Interval>& right) {
  return std::ranges::any_of(left, [&](Interval interval) {
    return std::ranges::any_of(right, [&](Interval other) { return interval.overlaps(other); });
  });
}

Value log_fields(const Task& task) { return Value::object({{"task", task.id()}, {"dataSource", task.datasource()}}); }

void account_for(const Task& task, const TaskOutcome& outcome, Metrics& metrics) {
  const std::string& type = task.spec().type;
  metrics.add("ovate_tasks_total", {{"type", type}, {"status", status_code(outcome.state())}});
  metrics.observe("ovate_task_seconds", {{"type", type}}, outcome.seconds);
  const auto add_rows = [&](const char* fate, std::int64_t rows) {
    metrics.add("ovate_rows_total", {{"datasource", task.datasource()}, {"outcome", fate}}, static_cast<double>(rows));
  };
  const RowCounts& counts = task.counts();
  add_rows("stored", outcome.succeeded() ? counts.stored.load() : 0);
  add_rows("processed", counts.kept());
  add_rows("thrown_away", counts.filtered + counts.outside_intervals);
  add_rows("unparseable", counts.unparseable);

  Value fields = log_fields(task);
  fields.set("seconds", outcome.seconds);
  if (!outcome.succeeded()) fields.set("error", outcome.error);
  log_event(outcome.succeeded() ? "info" : "error", outcome.succeeded() ? "task succeeded" : "task failed", fields);
}

}  // namespace

struct TaskQueue::State {
  Workspace& workspace;
  TaskOptions options;
  Resources resources;
  Metrics& metrics;

  /// Held from the check for room until the task is queued, so that tasks queue in the order of their records.
  std::mutex submitting;
  bool is_closed = false;

  mutable std::mutex mutex;
  std::condition_variable changed;
  std::vector<LiveTaskPtr> tasks;
  bool is_ending = false;
  std::vector<std::thread> workers;

  LiveTaskPtr first_runnable() const {
    std::map<std::string_view, std::vector<Interval>> claimed;
    for (const LiveTaskPtr& live : tasks) {
      std::vector<Interval>& earlier = claimed[live->task.datasource()];
      if (!live->has_started && !overlap(live->intervals, earlier)) return live;
      earlier.insert(earlier.end(), live->intervals.begin(), live->intervals.end());
    }
    return nullptr;
  }

  LiveTaskPtr find(const std::string& id) const {
    const std::scoped_lock lock(mutex);
    const auto found = std::ranges::find_if(tasks, [&](const LiveTaskPtr& live) { return live->task.id() == id; });
    return found == tasks.end() ? nullptr : *found;
  }

  void run(const LiveTaskPtr& live) {
    try {
      account_for(live->task, live->task.run(live->job), metrics);
    } catch (const std::exception& error) {
      log_event("error", text("the task's outcome could not be recorded: {}", error.what()), log_fields(live->task));
    }
    const std::scoped_lock lock(mutex);
    std::erase(tasks, live);
    changed.notify_all();
  }

  void work() {
    std::unique_lock lock(mutex);
    while (!is_ending || !tasks.empty()) {
      LiveTaskPtr next = first_runnable();
      if (next == nullptr) {
        changed.wait(lock);
      } else if (!next->has_started.exchange(true)) {
        lock.unlock();
        run(std::exchange(next, nullptr));
        lock.lock();
      }
    }
  }
};

TaskQueue::TaskQueue(Workspace& workspace, TaskOptions options, std::size_t slots, Metrics& metrics)
    : state_(std::make_unique<State>(workspace, std::move(options), workspace.options().resources, metrics)) {
  state_->resources.memory_bytes /= slots;
  for (std::size_t i = 0; i < slots; ++i) state_->workers.emplace_back([state = state_.get()] { state->work(); });
}

TaskQueue::~TaskQueue() {
  cancel_all();
  {
    const std::scoped_lock lock(state_->mutex);
    state_->is_ending = true;
  }
  state_->changed.notify_all();
  for (std::thread& worker : state_->workers) worker.join();
}

std::string TaskQueue::submit(Value document) {
  const auto added =
      std::make_shared<LiveTask>(state_->workspace, std::move(document), state_->options, state_->resources);
  added->job.on_message = [fields = log_fields(added->task)](const std::string& message, bool is_warning) {
    log_event(is_warning ? "warning" : "info", message, fields);
  };
  const std::scoped_lock in_turn(state_->submitting);
  if (state_->is_closed) throw HttpError(503, "the server is shutting down, and takes no more tasks");
  if (live().size() >= kMaxLiveTasks)
    throw HttpError(429, text("{} tasks are waiting or running already", kMaxLiveTasks));
  added->task.submit();
  log_event("info", "task submitted", log_fields(added->task));
  const std::scoped_lock lock(state_->mutex);
  state_->tasks.push_back(added);
  state_->changed.notify_one();
  return added->task.id();
}

std::shared_ptr<const LiveTask> TaskQueue::find(const std::string& id) const { return state_->find(id); }

std::vector<std::shared_ptr<const LiveTask>> TaskQueue::live() const {
  const std::scoped_lock lock(state_->mutex);
  return {state_->tasks.begin(), state_->tasks.end()};
}

bool TaskQueue::cancel(const std::string& id) {
  const LiveTaskPtr live = state_->find(id);
  if (live == nullptr) return false;
  live->job.cancel("Shutdown request from user");
  if (!live->has_started.exchange(true)) state_->run(live);
  return true;
}

void TaskQueue::cancel_all() {
  const std::scoped_lock lock(state_->mutex);
  for (const LiveTaskPtr& live : state_->tasks) live->job.cancel("the server was stopped before the task ended");
}

void TaskQueue::close() {
  const std::scoped_lock lock(state_->submitting);
  state_->is_closed = true;
}

const TaskOptions& TaskQueue::task_options() const { return state_->options; }

const Resources& TaskQueue::task_resources() const { return state_->resources; }

}  // namespace ovate
