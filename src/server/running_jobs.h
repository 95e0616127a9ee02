#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "base/job.h"

namespace ovate {

/// The queries and previews that are being answered, so that they can be cancelled and waited for. Thread-safe.
class RunningJobs {
 public:
  /// The job is listed for as long as it lives. Ids need not be unique. Throws HttpError after `close`.
  std::shared_ptr<Job> start(const std::string& id, const Resources& resources);
  void cancel(const std::string& id);
  void cancel_all();
  void close();
  std::size_t count() const;

 private:
  mutable std::mutex mutex_;
  std::multimap<std::string, Job> jobs_;
  bool is_closed_ = false;
};

}  // namespace ovate
