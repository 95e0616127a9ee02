#include "export/stored_reader.h"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>

#include "base/parallel.h"
#include "deep_storage/segment_cache.h"
#include "export/reply_reader.h"
#include "query/part_reader.h"
#include "query/run_query.h"
#include "spec/query_spec.h"
#include "timeline/timeline.h"

namespace ovate {
namespace {

/// These bound what is held at once, whatever the datasource and the number of cores.
constexpr std::int64_t kOpenSegmentBytes = std::int64_t{256} << 20;
constexpr std::size_t kOpenSegments = 16;
constexpr std::size_t kCellsAtOnce = 16'000'000;

/// Prepares side by side, and delivers in order.
void in_order(std::size_t count, std::size_t at_once, const std::function<Delivery(std::size_t)>& prepare) {
  std::mutex mutex;
  std::condition_variable changed;
  std::size_t turn = 0;
  bool failed = false;
  const auto work = [&](std::size_t index) {
    try {
      const Delivery delivery = prepare(index);
      std::unique_lock lock(mutex);
      changed.wait(lock, [&] { return turn == index || failed; });
      if (!failed) delivery();
      ++turn;
    } catch (...) {
      const std::scoped_lock lock(mutex);
      failed = true;
      changed.notify_all();
      throw;
    }
    changed.notify_all();
  };
  parallel_for(count, work, at_once);
}

struct OpenPiece {
  const Split* split;
  const SplitPiece* piece;
  Query query;
  std::vector<std::string> columns;
  std::optional<PartReader> reader;
  std::size_t rows = 0;

  void open(SegmentCache& cache, std::size_t batch_rows, const Job& job) {
    query = parse_query(split->query);
    for (const OutputField& field : split->fields) columns.push_back(field.name);
    const auto segment = cache.open_once(piece->stored.value(), job);
    reader.emplace(*query.plan, segment, piece->interval, batch_rows);
    // Otherwise every thread would wait for the one that loads a dictionary.
    parallel_for(reader->morsel_count() > 1 ? columns.size() : 0, [&](std::size_t index) {
      if (const ColumnReader* column = segment->find(columns[index])) column->dictionary();
    });
  }
};

void read_pieces(std::vector<OpenPiece> pieces, const ReaderOptions& options, SegmentCache& cache, Job& job,
                 const PrepareBatch& prepare) {
  parallel_for(pieces.size(), [&](std::size_t index) { pieces[index].open(cache, options.batch_rows, job); });
  std::vector<std::pair<OpenPiece*, std::size_t>> morsels;
  for (OpenPiece& piece : pieces) {
    for (std::size_t morsel = 0; morsel < piece.reader->morsel_count(); ++morsel) morsels.emplace_back(&piece, morsel);
  }
  const std::size_t cells = options.batch_rows * std::max<std::size_t>(pieces[0].columns.size(), 1);
  in_order(morsels.size(), std::max<std::size_t>(kCellsAtOnce / cells, 2), [&](std::size_t index) -> Delivery {
    job.check_cancelled();
    OpenPiece& piece = *morsels[index].first;
    Batch batch = piece.reader->scan(morsels[index].second, piece.columns);
    const std::size_t rows = batch.rows;
    return [&piece, rows, delivery = prepare(std::move(batch))] {
      piece.rows += rows;
      delivery();
    };
  });
  for (const OpenPiece& piece : pieces) {
    if (!piece.piece->rows || std::cmp_equal(piece.rows, *piece.piece->rows)) continue;
    fail("segment {} gave {} rows, not the {} that were planned", piece.piece->stored->id(), piece.rows,
         *piece.piece->rows);
  }
}

void run_whole_query(const Split& split, SegmentCache& cache, Job& job, const PrepareBatch& prepare) {
  std::map<std::string, SegmentRecord> by_id;
  for (const SplitPiece& piece : split.pieces) by_id.emplace(piece.stored.value().id(), *piece.stored);
  std::vector<SegmentRecord> segments;
  for (auto& [id, segment] : by_id) segments.push_back(std::move(segment));
  auto timeline = std::make_shared<const Timeline>(std::move(segments));
  ReplyReader reply(split.query, split.fields, [&](Batch batch) { prepare(std::move(batch))(); });
  run_query(parse_query(split.query), {[&](const std::string&) { return timeline; }, cache}, job,
            [&](std::string_view json) { reply.feed(json); });
  reply.finish();
}

}  // namespace

void read_from_deep_storage(std::span<const Split* const> splits, const ReaderOptions& options, Job& job,
                            const PrepareBatch& prepare) {
  SegmentCache cache(job.resources.temp_dir, options.store);
  std::vector<OpenPiece> waiting;
  std::int64_t waiting_bytes = 0;
  const auto read_waiting = [&] {
    if (!waiting.empty()) read_pieces(std::exchange(waiting, {}), options, cache, job, prepare);
    waiting_bytes = 0;
  };
  for (const Split* split : splits) {
    if (split->is_whole_query) {
      read_waiting();
      run_whole_query(*split, cache, job, prepare);
      continue;
    }
    for (const SplitPiece& piece : split->pieces) {
      if (waiting.size() == kOpenSegments || waiting_bytes + piece.stored.value().bytes > kOpenSegmentBytes)
        read_waiting();
      waiting.push_back({split, &piece});
      waiting_bytes += piece.stored->bytes;
    }
  }
  read_waiting();
}

}  // namespace ovate
