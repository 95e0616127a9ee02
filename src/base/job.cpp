#include "base/job.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "base/error.h"

namespace ovate {
namespace {

/// The folders of this process's own cgroup and of those above it.
std::vector<std::string> cgroup_folders() {
  std::vector<std::string> folders = {"/sys/fs/cgroup"};
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    for (std::string group = line.substr(3); !group.empty(); group.resize(group.rfind('/')))
      folders.push_back("/sys/fs/cgroup" + group);
  }
  return folders;
}

}  // namespace

std::size_t Resources::default_threads() {
  static const std::size_t kQuota = [] {
    std::size_t cores = -1;
    for (const std::string& folder : cgroup_folders()) {
      if (std::size_t quota = 0, period = 0; std::ifstream(folder + "/cpu.max") >> quota >> period)
        cores = std::min(cores, (quota + period - 1) / period);
    }
    return cores;
  }();
  cpu_set_t allowed;
  const bool knows_cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  return std::min<std::size_t>(kQuota, knows_cores ? CPU_COUNT(&allowed) : std::thread::hardware_concurrency());
}

std::size_t Resources::default_memory_bytes() {
  static const std::size_t kHalf = [] {
    auto bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    std::vector<std::string> files = {"/sys/fs/cgroup/memory/memory.limit_in_bytes"};  // Version 1 of cgroups.
    for (const std::string& folder : cgroup_folders()) files.push_back(folder + "/memory.max");
    for (const std::string& file : files) {
      if (std::size_t limit = 0; std::ifstream(file) >> limit) bytes = std::min(bytes, limit);
    }
    return bytes / 2;
  }();
  return kHalf;
}

std::string Resources::default_temp_dir() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

void Job::check_cancelled() const {
  if (const char* reason = cancel_reason_) throw Cancelled(reason);
}

void Job::sleep(double seconds) const {
  // Polls, because a signal handler cannot notify a condition variable.
  constexpr double kStep = 0.02;
  for (check_cancelled(); seconds > 0; check_cancelled()) {
    std::this_thread::sleep_for(std::chrono::duration<double>(std::min(seconds, kStep)));
    seconds -= kStep;
  }
}

void Job::log(const std::string& message) const {
  if (on_message) on_message(message, false);
}

void Job::warn(const std::string& message) const {
  if (on_message) on_message(message, true);
}

void Job::note_correction(std::string description) {
  constexpr std::size_t kMaxCorrections = 100;
  const std::scoped_lock lock(mutex_);
  if (corrections_.size() < kMaxCorrections && std::ranges::find(corrections_, description) == corrections_.end()) {
    corrections_.push_back(std::move(description));
  }
}

std::vector<std::string> Job::corrections() const {
  const std::scoped_lock lock(mutex_);
  return corrections_;
}

}  // namespace ovate
