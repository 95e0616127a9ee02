#include "cluster/remote_task.h"

#include <algorithm>
#include <cctype>

#include "base/json_reader.h"
#include "base/strings.h"
#include "storage/uri.h"
#include "time/interval.h"

namespace ovate {
namespace {

constexpr std::size_t kMaxLabelBytes = 150;
constexpr std::int64_t kOutageMillis = 300'000;
constexpr std::int64_t kShutdownMillis = 60'000;

bool has_succeeded(const Value& status) { return status["statusCode"] == Value("SUCCESS"); }

bool has_ended(const Value& status) { return has_succeeded(status) || status["statusCode"] == Value("FAILED"); }

/// Druid files these under the name of the phase that met them.
void collect_bad_rows(const Value& events, std::vector<std::string>& causes) {
  if (!events.is_object()) return;
  for (const auto& [phase, rows] : events.as_object()) {
    for (const JsonReader& row : JsonReader(rows).items()) {
      if (!row.value().is_object()) continue;
      for (const std::string& detail : row["details"].strings()) causes.push_back(detail);
    }
  }
}

}  // namespace

double poll_pause_seconds(std::int64_t start, double most) {
  return std::clamp(static_cast<double>(now() - start) / 100'000, 0.025, most);
}

std::string RemoteTask::id_prefix(std::string_view label) {
  std::string plain(label.substr(0, kMaxLabelBytes));
  std::ranges::replace_if(plain, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  return text("ovate_{}_", plain);
}

std::string RemoteTask::new_id(std::string_view label) { return id_prefix(label) + random_hex(12); }

std::string RemoteTask::path(std::string_view tail) const {
  return text("/druid/indexer/v1/task/{}/{}", percent_encode(id_), tail);
}

Value RemoteTask::status(const Job& job) const {
  return druid_.call(Service::Overlord, {path("status")}, job)["status"];
}

void RemoteTask::submit(Value spec, const Job& job) const {
  spec.set("id", id_);
  try {
    druid_.call(Service::Overlord, {"/druid/indexer/v1/task", std::move(spec)}, job);
  } catch (const DruidError& error) {
    // Only an earlier try of ours, whose reply was lost, can have taken the id.
    if (std::string_view(error.what()).find("already exists") == std::string_view::npos) throw;
  }
}

Value RemoteTask::await_end(const Job& job) const {
  const Instant start = now();
  for (Instant last_answer = start;; job.sleep(poll_pause_seconds(start, 5))) {
    try {
      if (Value current = status(job); has_ended(current)) return current;
      last_answer = now();
    } catch (const DruidError& error) {
      if (!error.is_transient() || now() - last_answer > kOutageMillis) throw;
    }
  }
}

void RemoteTask::run(Value spec, const Job& job) const {
  try {
    try {
      submit(std::move(spec), job);
    } catch (const DruidError& error) {
      if (error.is_transient()) throw;
      throw TaskFailed(text("Druid refused the task: {}", error.what()));
    }
    job.log(text("Druid runs the task {}", id_));
    const Value end = await_end(job);
    if (!has_succeeded(end)) throw TaskFailed(text("Druid's task {} failed: {}", id_, failure_cause(end, job)));
  } catch (const Cancelled&) {
    if (!has_succeeded(shut_down())) throw;
  }
}

Value RemoteTask::shut_down() const {
  const Job job;
  const Instant start = now();
  try {
    Value current = status(job);
    if (!has_ended(current)) druid_.call(Service::Overlord, {path("shutdown"), Value::object()}, job);
    for (; !has_ended(current); current = status(job)) {
      if (now() - start > kShutdownMillis) fail("Druid's task {} goes on although it was shut down", id_);
      job.sleep(poll_pause_seconds(start, 1));
    }
    return current;
  } catch (const DruidError& error) {
    if (error.status != 404) throw;
    return {};
  }
}

Value RemoteTask::report(const Job& job) const {
  try {
    return druid_.call(Service::Overlord, {path("reports")}, job);
  } catch (const DruidError&) {
    return {};
  }
}

std::string RemoteTask::failure_cause(const Value& status, const Job& job) const {
  const Value full = report(job);
  const Value& payload = full["ingestionStatsAndErrors"]["payload"];
  // The status holds the same text cut short, and the report follows it with a stack trace.
  const Value& message = payload["errorMsg"].is_string() ? payload["errorMsg"] : status["errorMsg"];
  std::vector<std::string> causes;
  for (const std::string_view line : split(message.is_string() ? std::string_view(message.as_string()) : "", '\n')) {
    if (!line.empty() && !line.starts_with('\t')) causes.emplace_back(line);
  }
  collect_bad_rows(payload["unparseableEvents"], causes);
  return causes.empty() ? "Druid gives no cause; see the task's log" : join(causes, "\n");
}

}  // namespace ovate
