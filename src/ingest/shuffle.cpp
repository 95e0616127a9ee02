#include "ingest/shuffle.h"

#include <deque>

#include "column/gather.h"
#include "column/sort.h"
#include "ingest/ingestion.h"
#include "ingest/partitioning.h"
#include "ingest/plain_bytes.h"
#include "ingest/tagged_text.h"

// A parcel is a run, and then for each of its columns: the name, where it was discovered, whether it has tagged texts,
// and the strings that its ids stand for.

namespace ovate {
namespace {

constexpr std::size_t kRowsPerWave = 1 << 21;
constexpr std::size_t kParcelBytes = 4 << 20;

/// Renumbers the ids from 1, and lists the strings of the new ones, null first.
std::vector<std::string_view> localize_ids(Cells& cells, const SharedDictionary& dictionary) {
  if (cells.kind != CellKind::Id) return {};
  cells.ids.push_back(0);
  const Buffer<std::uint32_t> old_ids = close_gaps(cells.ids, least_and_greatest(cells.ids).second + 1);
  cells.ids.pop_back();
  std::vector<std::string_view> texts(old_ids.size());
  dictionary.look_up(old_ids, texts.data());
  return texts;
}

Parcel make_parcel(std::span<const Slice> slices, StagedColumns& staged) {
  const Destination destination = slices[0].part.destination;
  Parcel parcel{destination.chunk, destination.bucket, row_count(slices)};
  std::vector<Cells> columns;
  std::string descriptions;
  for (std::size_t index = 0; index < staged.size(); ++index) {
    if (std::ranges::none_of(slices, [&](const Slice& slice) { return slice.run->has_column(index); })) continue;
    StagedColumn& column = staged[index];
    Cells& cells = columns.emplace_back(read_cells(slices, column));
    cells.spell_lists(column);
    std::string texts;
    append_list_as_text(texts, localize_ids(cells, column.dictionary));
    put_text(descriptions, column.spec.name);
    put(descriptions, column.first_seen);
    put(descriptions, column.has_tagged_texts.load());
    put_text(descriptions, texts);
  }
  Run(slices[0].run->position(), columns, Grouping::whole(destination, parcel.rows)).serialize(parcel.bytes);
  parcel.bytes += descriptions;
  return parcel;
}

std::shared_ptr<Run> open_parcel(std::string_view bytes, StagedColumns& staged) {
  const Run sent(bytes);
  std::vector<Cells> columns;
  for (std::size_t index = 0; index < sent.column_count(); ++index) {
    const std::string name(get_text(bytes));
    const auto first_seen = get<std::optional<Appearance>>(bytes);
    const auto metric = std::ranges::find(staged.metrics(), name, [](auto* column) { return column->spec.name; });
    StagedColumn& column = index == 0                         ? staged.time()
                           : metric != staged.metrics().end() ? **metric
                                                              : *staged.dimension_for(name, first_seen);
    if (get<bool>(bytes)) column.has_tagged_texts = true;
    Buffer<std::string_view> texts;
    append_items_of_text(texts, get_text(bytes));

    columns.resize(std::max(columns.size(), column.index + 1));
    Cells& cells = columns[column.index] = sent.cells(index);
    if (cells.kind != CellKind::Id) continue;
    Buffer<std::uint32_t> ids(texts.size());
    if (column.dictionary.intern(texts, false, cells.rows, ids.data())) {
      cells.ids = gather(ids, cells.ids);
    } else {
      cells = {.kind = CellKind::Text, .rows = cells.rows, .texts = gather(texts, cells.ids)};
    }
  }
  return std::make_shared<Run>(sent.position(), columns,
                               Grouping::whole({sent.parts()[0].destination.chunk}, sent.rows()));
}

}  // namespace

struct Shuffle::State {
  State(const IngestRequest& request, RowCounts& counts, Job& job)
      : schema(request.schema), partitions(request.tuning.partitions), job(job), ingestion(request, counts, job) {}

  /// Reads the next rows, and queues them and their samples by chunk.
  void read_wave(Input& input, std::uint64_t seed) {
    has_more = ingestion.read_until(kRowsPerWave, input);
    std::optional<Partitioner> partitioner;
    if (partitions.kind != PartitionsSpec::Kind::Dynamic) {
      ingestion.staged().sort_dictionaries();
      partitioner.emplace(partitions, ingestion.staged(), job);
    }
    for (SegmentPlan& chunk : plan_by_destination(slices_of(ingestion.store().take()))) {
      const RunPtr sample = partitioner ? partitioner->sample(chunk.slices, (seed << 32) + samples_taken++) : nullptr;
      if (sample) queued.push_back({slices_of({sample}), true});
      const RunPtr& typical = chunk.slices[0].run;
      const std::size_t rows = kParcelBytes * typical->rows() / (typical->bytes().size() + typical->rows()) + 1;
      for (std::vector<Slice>& slices : cut_slices(std::move(chunk.slices), rows))
        queued.push_back({std::move(slices), false});
    }
  }

  struct Queued {
    std::vector<Slice> slices;
    bool is_sample;
  };

  const DataSchema& schema;
  const PartitionsSpec& partitions;
  Job& job;
  Ingestion ingestion;
  std::deque<Queued> queued;
  bool has_more = true;
  std::uint64_t samples_taken = 0;
};

Shuffle::Shuffle(const IngestRequest& request, RowCounts& counts, Job& job)
    : state_(std::make_unique<State>(request, counts, job)) {}

Shuffle::~Shuffle() = default;

std::optional<Parcel> Shuffle::pack(Input& input, std::uint64_t seed) {
  while (state_->queued.empty() && state_->has_more) state_->read_wave(input, seed);
  if (state_->queued.empty()) return std::nullopt;
  Parcel parcel = make_parcel(state_->queued.front().slices, state_->ingestion.staged());
  if (state_->queued.front().is_sample) parcel.rows = 0;
  state_->queued.pop_front();
  return parcel;
}

std::vector<Parcel> Shuffle::route(std::string_view parcel, const ChunkLayouts& layouts) {
  // Columns of its own, so that only this parcel's strings are sorted.
  StagedColumns staged(state_->schema, kUnlimited);
  const RunPtr run = open_parcel(parcel, staged);
  staged.sort_dictionaries();
  const Partitioner partitioner(state_->partitions, staged, state_->job);
  const Interval chunk = run->parts()[0].destination.chunk;
  Partitioner::Rules rules;
  rules[chunk] = partitioner.rule_for(layouts.at(chunk));
  std::vector<Parcel> routed;
  for (const Slice& slice : slices_of({partitioner.regroup(run, rules)}))
    routed.push_back(make_parcel({&slice, 1}, staged));
  return routed;
}

void Shuffle::receive(std::string_view parcel) {
  state_->job.check_cancelled();
  std::shared_ptr<Run> run = open_parcel(parcel, state_->ingestion.staged());
  state_->ingestion.store().add(std::move(run));
}

ChunkLayout Shuffle::choose_layout(Interval chunk, std::size_t rows) {
  Ingestion& ingestion = state_->ingestion;
  ingestion.staged().sort_dictionaries();
  return Partitioner(state_->partitions, ingestion.staged(), state_->job)
      .choose_layout(chunk, rows, slices_of(ingestion.store().take()));
}

std::vector<SegmentRecord> Shuffle::build(const ChunkLayouts& layouts, SegmentSink& sink) {
  state_->ingestion.push_in_bulk(layouts, sink);
  return state_->ingestion.finish();
}

}  // namespace ovate
