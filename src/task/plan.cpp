#include "task/plan.h"

#include "cluster/lock_holder.h"
#include "input/open_input.h"
#include "input/segment_input.h"
#include "input/source_files.h"
#include "task/compaction.h"

namespace ovate {
namespace {

/// Null for a kill task.
template <class Spec>
auto* tuning_of(Spec& spec) {
  auto* index = std::get_if<IndexTask>(&spec.body);
  auto* compact = std::get_if<CompactTask>(&spec.body);
  return index != nullptr ? &index->tuning : compact != nullptr ? &compact->tuning : nullptr;
}

}  // namespace

TaskPlan::TaskPlan(Value document, const TaskOptions& options)
    : document(std::move(document)),
      spec(parse_task(this->document, {.datasource = options.datasource,
                                       .has_own_input = options.input != nullptr,
                                       .allow_environment = !options.policy || options.policy->lend_credentials})) {
  TuningConfig* tuning = tuning_of(spec);
  if (tuning != nullptr && !tuning->max_parse_exceptions) tuning->max_parse_exceptions = options.max_parse_exceptions;
}

void TaskPlan::consult(Catalog& catalog) {
  if (std::holds_alternative<CompactTask>(spec.body)) timelines[spec.datasource] = catalog.timeline(spec.datasource);
  const auto* index = std::get_if<IndexTask>(&spec.body);
  if (index == nullptr) return;
  for (const InputSource& source : index->input.sources) {
    const auto* stored = std::get_if<DruidSource>(&source);
    if (stored != nullptr && !timelines.contains(stored->datasource))
      timelines[stored->datasource] = catalog.timeline(stored->datasource);
  }
  // Under concurrent locks, Druid promises that an overwrite hides no rows that are appended while it runs.
  LockRequest locks;
  locks.apply_context(spec.context, index->append);
  if (locks.type == LockType::Replace && !timelines.contains(spec.datasource))
    timelines[spec.datasource] = catalog.timeline(spec.datasource);
  if (!index->append) return;
  const std::shared_ptr<const Timeline> timeline = catalog.timeline(spec.datasource);
  for (const TimelineEntry& entry : timeline->entries()) existing_chunks.push_back(entry.interval);
}

TaskPlan TaskPlan::from_json(const JsonReader& json, TaskOptions options) {
  options.datasource = json["dataSource"].as_string();
  options.max_parse_exceptions = json["maxParseExceptions"].optional_long();
  TaskPlan plan(json["task"].value(), options);
  plan.spec.id = json["taskId"].as_string();
  plan.deep_storage = json["deepStorage"].as_string();
  plan.upload = json["upload"].as_string();
  for (const std::string& chunk : json["existingChunks"].strings())
    plan.existing_chunks.push_back(parse_interval(chunk));
  for (const JsonReader& timeline : json["timelines"].items()) {
    std::vector<SegmentRecord> segments;
    for (const JsonReader& segment : timeline["segments"].items())
      segments.push_back(SegmentRecord::from_json(segment));
    plan.timelines[timeline["dataSource"].as_string()] = std::make_shared<const Timeline>(std::move(segments));
  }
  return plan;
}

Value TaskPlan::to_json() const {
  Value json = Value::object({{"task", document},
                              {"taskId", spec.id},
                              {"dataSource", spec.datasource},
                              {"deepStorage", deep_storage},
                              {"upload", upload}});
  if (const TuningConfig* tuning = tuning_of(spec); tuning != nullptr && tuning->max_parse_exceptions) {
    json.set("maxParseExceptions", *tuning->max_parse_exceptions);
  }
  json.set("existingChunks", intervals_to_json(existing_chunks));
  Value& listed = json.set("timelines", Value::array());
  for (const auto& [datasource, timeline] : timelines) {
    Value segments = Value::array();
    for (const SegmentPtr& segment : timeline->segments()) segments.push_back(segment->to_json(true));
    listed.push_back(Value::object({{"dataSource", datasource}, {"segments", std::move(segments)}}));
  }
  return json;
}

std::vector<IndexTask> index_steps(const TaskPlan& plan, SegmentCache& segments, const Job& job) {
  if (const auto* index = std::get_if<IndexTask>(&plan.spec.body)) return {*index};
  const auto* compact = std::get_if<CompactTask>(&plan.spec.body);
  if (compact == nullptr) return {};
  return compaction_steps(*compact, plan.spec.datasource, *plan.timelines.at(plan.spec.datasource), segments, job);
}

std::unique_ptr<Input> open_step_input(const IndexTask& step, const TaskPlan& plan, const TaskOptions& options,
                                       SegmentCache& segments, Job& job) {
  if (options.input) return options.input(step.schema.fields(), job);
  const auto open_segments = [&plan, &segments, &job](const DruidSource& source, const FieldSelection& fields) {
    const Timeline& timeline = *plan.timelines.at(source.datasource);
    if (timeline.segments().empty()) fail("the datasource {} has no segments to read", source.datasource);
    return open_segment_input(parts_to_read(source, timeline), source.filter, fields, segments, job);
  };
  return open_input(step.input, step.schema.fields(), options.policy ? *options.policy : SourcePolicy(), open_segments,
                    job);
}

}  // namespace ovate
