#include "server/running_jobs.h"

#include "server/router.h"

namespace ovate {

std::shared_ptr<Job> RunningJobs::start(const std::string& id, const Resources& resources) {
  std::unique_lock lock(mutex_);
  if (is_closed_) throw HttpError(503, "the server is shutting down");
  const auto entry = jobs_.emplace(id, resources);
  lock.unlock();
  return {&entry->second, [this, entry](Job*) {
            const std::scoped_lock ending(mutex_);
            jobs_.erase(entry);
          }};
}

void RunningJobs::cancel(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  for (auto [entry, end] = jobs_.equal_range(id); entry != end; ++entry)
    entry->second.cancel("the query was cancelled");
}

void RunningJobs::cancel_all() {
  const std::scoped_lock lock(mutex_);
  for (auto& [id, job] : jobs_) job.cancel("the server was stopped");
}

void RunningJobs::close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
}

std::size_t RunningJobs::count() const {
  const std::scoped_lock lock(mutex_);
  return jobs_.size();
}

}  // namespace ovate
