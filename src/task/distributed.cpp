#include "task/distributed.h"

#include <array>

#include "base/parallel.h"
#include "base/strings.h"
#include "ingest/segment_output.h"
#include "input/source_files.h"
#include "storage/uri.h"

namespace ovate {
namespace {

constexpr std::uint64_t kMaxSplitBytes = std::uint64_t{1} << 30;
constexpr std::array kCounters = {&RowCounts::processed,    &RowCounts::processed_with_error,
                                  &RowCounts::filtered,     &RowCounts::outside_intervals,
                                  &RowCounts::unparseable,  &RowCounts::stored,
                                  &RowCounts::input_bytes,  &RowCounts::spills,
                                  &RowCounts::spilled_bytes};

const IndexTask& index_task(const TaskPlan& plan) {
  const auto* index = std::get_if<IndexTask>(&plan.spec.body);
  if (index == nullptr) refuse("only an index task can be built in many processes, not a {} task", plan.spec.type);
  return *index;
}

TaskPlan plan_of(const JsonReader& order) {
  TaskOptions options;
  // The spec may then lack an input source, also in the processes that read no input.
  if (order["ownInput"].as_bool()) options.input = [](const FieldSelection&, Job&) { return nullptr; };
  return TaskPlan::from_json(order["plan"], options);
}

IndexTask narrowed(IndexTask step, const JsonReader& split) {
  if (!split) return step;
  InputSource source = step.input.sources.at(split["source"].as_long());
  if (auto* files = std::get_if<FileSource>(&source)) {
    *files = {.store = files->store,
              .files = split["files"].strings(),
              .system_fields = files->system_fields,
              .connection = files->connection};
  }
  step.input.sources = {std::move(source)};
  return step;
}

/// An object store's URIs are percent-decoded when a source is listed.
std::string as_written_in_a_spec(const std::string& uri, FileSource::Store store) {
  using Store = FileSource::Store;
  return store == Store::Local || store == Store::Http || store == Store::Hdfs ? uri : percent_encode(uri, ":/");
}

ChunkLayouts layouts_of(const JsonReader& json) {
  ChunkLayouts layouts;
  for (const JsonReader& entry : json.items()) {
    ChunkLayout& layout = layouts[{entry["start"].as_long(), entry["end"].as_long()}];
    layout.buckets = entry["buckets"].as_long();
    for (const JsonReader& cut : entry["cuts"].items()) {
      ShardSpec::Bound& bound = layout.cuts.emplace_back();
      for (const JsonReader& value : cut.items()) bound.push_back(value.optional_string());
    }
  }
  return layouts;
}

}  // namespace

Value build_order(const TaskPlan& plan, bool has_own_input) {
  const PartitionsSpec& partitions = index_task(plan).tuning.partitions;
  return Value::object({{"plan", plan.to_json()},
                        {"ownInput", has_own_input},
                        {"dynamic", partitions.kind == PartitionsSpec::Kind::Dynamic},
                        {"rowsPerSegment", partitions.rows_per_segment}});
}

Value early_build_order(Workspace& workspace, Value document, const TaskOptions& options, Job& job) {
  TaskPlan plan(std::move(document), options);
  plan.deep_storage = workspace.deep_storage(plan.spec.datasource, plan.document, job).uri();
  plan.upload = DeepStorage::new_upload_name();
  plan.consult(workspace.catalog());
  return build_order(plan, options.input != nullptr);
}

void discard_builds(Workspace& workspace, const JsonReader& order, const Job& job) {
  const TaskPlan plan = plan_of(order);
  DeepStorage(plan.deep_storage, workspace.options().store).remove_upload(plan.spec.datasource, plan.upload, job);
}

Value split_input(const JsonReader& order, std::size_t count, Job& job) {
  const TaskPlan plan = plan_of(order);
  const std::vector<InputSource>& sources = index_task(plan).input.sources;
  Value splits = Value::array();
  for (std::size_t source = 0; source < sources.size(); ++source) {
    const auto add_split = [&](const std::vector<std::string>& files) {
      splits.push_back(Value::object({{"source", source}, {"files", files}}));
    };
    const auto* of_files = std::get_if<FileSource>(&sources[source]);
    if (of_files == nullptr) {
      add_split({});
      continue;
    }
    const std::vector<SourceFile> files = list_files(*of_files, {}, job);
    std::uint64_t total = 0;
    for (const SourceFile& file : files) total += file.size;
    const std::uint64_t target = std::min(kMaxSplitBytes, total / count);
    std::vector<std::string> pending;
    std::uint64_t bytes = 0;
    for (const SourceFile& file : files) {
      if (!pending.empty() && bytes + file.size / 2 > target) add_split(std::exchange(pending, {}));
      bytes = file.size + (pending.empty() ? 0 : bytes);
      pending.push_back(as_written_in_a_spec(file.uri, of_files->store));
    }
    add_split(pending);
  }
  return splits;
}

BuiltSegments gather_shares(const JsonReader& outcomes, const TaskPlan& plan, RowCounts& counts,
                            const std::function<void(const BadRow&)>& on_bad_row, Job& job) {
  std::vector<BuiltSegments> builds;
  for (const JsonReader& outcome : outcomes.items()) {
    builds.push_back(BuiltSegments::from_json(outcome["segments"]));
    const std::vector<JsonReader> numbers = outcome["counts"].items();
    for (std::size_t i = 0; i < kCounters.size(); ++i) counts.*kCounters[i] += numbers.at(i).as_long();
    for (std::string& correction : outcome["corrections"].strings()) job.note_correction(std::move(correction));
    for (const JsonReader& row : outcome["badRows"].items()) {
      const RowOrigin origin{row["file"].as_string(), static_cast<std::uint64_t>(row["line"].as_long()),
                             decode_base64(row["text"].as_string()).value_or("")};
      on_bad_row({origin, row["reason"].as_string(), row["kept"].as_bool()});
    }
  }
  const IndexTask& step = index_task(plan);
  const std::int64_t bad = counts.unparseable + counts.processed_with_error;
  const std::int64_t allowed = step.tuning.max_parse_exceptions.value_or(0);
  if (bad > allowed) fail("the input has {} bad rows, more than the {} allowed", bad, allowed);
  const std::int64_t kept = counts.kept();
  if (!step.schema.granularity.rollup && counts.stored != kept) {
    fail("{} rows were read but {} were built: the input changed when a part of it was read again", kept,
         counts.stored.load());
  }
  return BuiltSegments::join(builds);
}

struct BuildShare::State {
  State(const WorkspaceOptions& where, const JsonReader& order, const Value& split)
      : workspace(where),
        job(where.resources),
        plan(plan_of(order)),
        step(narrowed(index_task(plan), JsonReader(split))),
        request{step.schema, step.tuning, plan.existing_chunks, [this](const BadRow& row) { keep(row); }},
        shuffle(request, counts, job) {}

  void keep(const BadRow& row) {
    bad_rows.push_back(Value::object({{"file", row.origin.file},
                                      {"line", row.origin.line},
                                      {"text", Value::bytes(row.origin.text)},
                                      {"reason", row.reason},
                                      {"kept", row.kept}}));
  }

  void run(const std::function<void()>& work) const { with_threads(job.resources.threads, work); }

  Workspace workspace;
  Job job;
  TaskOptions options;
  const TaskPlan plan;
  const IndexTask step;
  const IngestRequest request;
  RowCounts counts;
  std::unique_ptr<Input> input;
  Shuffle shuffle;
  Value bad_rows = Value::array();
  BuiltSegments built;
};

BuildShare::BuildShare(const WorkspaceOptions& where, const JsonReader& order, decltype(TaskOptions::input) own_input,
                       const Value& split)
    : state_(std::make_unique<State>(where, order, split)) {
  state_->options.input = std::move(own_input);
}

BuildShare::~BuildShare() = default;

std::optional<Parcel> BuildShare::pack(std::uint64_t seed) {
  State& state = *state_;
  std::optional<Parcel> parcel;
  state.run([&] {
    if (!state.input)
      state.input = open_step_input(state.step, state.plan, state.options, state.workspace.segments(), state.job);
    parcel = state.shuffle.pack(*state.input, seed);
  });
  return parcel;
}

std::vector<Parcel> BuildShare::route(std::string_view parcel, const JsonReader& layouts) {
  std::vector<Parcel> routed;
  state_->run([&] { routed = state_->shuffle.route(parcel, layouts_of(layouts)); });
  return routed;
}

void BuildShare::receive(std::string_view parcel) { state_->shuffle.receive(parcel); }

Value BuildShare::choose_layout(Interval chunk, std::size_t rows) {
  ChunkLayout layout;
  state_->run([&] { layout = state_->shuffle.choose_layout(chunk, rows); });
  Value cuts = Value::array();
  for (const ShardSpec::Bound& bound : layout.cuts) {
    Value cut = Value::array();
    for (const std::optional<std::string>& value : bound) cut.push_back(value ? Value(*value) : Value());
    cuts.push_back(std::move(cut));
  }
  return Value::object({{"start", chunk.start}, {"end", chunk.end}, {"buckets", layout.buckets}, {"cuts", cuts}});
}

void BuildShare::build_received(const JsonReader& layouts) {
  State& state = *state_;
  const DeepStorage storage(state.plan.deep_storage, state.workspace.options().store);
  const std::unique_ptr<SegmentSink> sink = storage.sink(state.plan.spec.datasource, state.plan.upload, state.job);
  state.run([&] { state.built.segments = state.shuffle.build(layouts_of(layouts), *sink); });
  within_push_timeout(state.step.tuning, state.job, [&] { sink->flush(); });
}

void BuildShare::build_input() {
  State& state = *state_;
  state.built = build_segments(state.workspace, state.plan, {&state.step, 1}, state.options, state.counts,
                               state.request.on_bad_row, state.job);
}

Value BuildShare::outcome() const {
  Value counts = Value::array();
  for (const auto counter : kCounters) counts.push_back((state_->counts.*counter).load());
  return Value::object({{"segments", state_->built.to_json()},
                        {"counts", std::move(counts)},
                        {"badRows", state_->bad_rows},
                        {"corrections", state_->job.corrections()}});
}

}  // namespace ovate
