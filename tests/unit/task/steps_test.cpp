// Plan, build and commit, called apart as a Spark driver and its executors call them.

#include "base/json.h"
#include "error_message.h"
#include "input/open_input.h"
#include "input/source_files.h"
#include "task/publish.h"
#include "task/uploads.h"
#include "temp_folder.h"

namespace ovate {
namespace {

constexpr std::string_view kSpec = R"({"type": "index_parallel", "spec": {"ioConfig": {"type": "index_parallel"},
    "dataSchema": {"dataSource": "d", "timestampSpec": {"column": "t"}, "dimensionsSpec": {"dimensions": ["page"]}}}})";

TaskOptions bringing(const std::string& rows) {
  return {.input = [rows](const FieldSelection& fields, Job& job) {
    return open_input({{InlineSource{rows}}}, fields, {}, nullptr, job);
  }};
}

/// Knows the plan only as text, and has no home.
std::string build_elsewhere(const std::string& plan_text, const std::string& rows) {
  const Value json = parse_json(plan_text);
  const TaskPlan plan = TaskPlan::from_json(JsonReader(json), bringing(rows));
  Workspace workspace({.home = "/nonexistent"});
  Job job;
  RowCounts counts;
  const std::vector<IndexTask> steps = index_steps(plan, workspace.segments(), job);
  return to_json(build_segments(workspace, plan, steps, bringing(rows), counts, nullptr, job).to_json());
}

TEST(TaskSteps, BuildsFromElsewhereAreCommittedTogether) {
  const TempFolder folder;
  Workspace workspace({.home = folder.path});
  Job job;
  TaskPlan plan(parse_json(kSpec), bringing(""));
  open_upload(workspace, plan, DeepStorage::new_upload_name(), job);
  plan.consult(workspace.catalog());

  std::vector<BuiltSegments> builds;
  for (const char* rows : {R"({"t": "2024-01-02", "page": "a"})", R"({"t": "2024-01-01", "page": "b"})",
                           R"({"t": "2024-01-02", "page": "c"})", R"({"t": "2024-01-03", "page": "never reported"})"}) {
    const Value built = parse_json(build_elsewhere(to_json(plan.to_json()), rows));
    builds.push_back(BuiltSegments::from_json(JsonReader(built)));
  }
  builds.pop_back();
  const Commit commit =
      commit_segments(workspace, plan, index_steps(plan, workspace.segments(), job), BuiltSegments::join(builds), job);
  close_committed_upload(workspace, plan, commit, job);

  std::string shards;
  for (const SegmentPart& part : workspace.catalog().timeline("d")->visible_parts()) {
    workspace.segments().verify(*part.segment, job);
    shards += text("{}/{} ", part.segment->shard.partition, part.segment->shard.core_partitions);
  }
  EXPECT_EQ(shards, "0/1 0/2 1/2 ");
  EXPECT_EQ(list_folder(folder.path + "/segments/d").size(), 2);
}

}  // namespace
}  // namespace ovate
