#include "ingest/ingest.h"

#include "ingest/ingestion.h"

namespace ovate {

std::string BadRow::message() const { return text("{}, line {}: {}", origin.file, origin.line, reason); }

std::vector<SegmentRecord> ingest(const IngestRequest& request, Input& input, SegmentSink& sink, RowCounts& counts,
                                  Job& job) {
  Ingestion ingestion(request, counts, job);
  if (request.tuning.partitions.kind == PartitionsSpec::Kind::Dynamic) {
    ingestion.push_incrementally(input, sink);
  } else {
    ingestion.read_until(kUnlimited, input);
    ingestion.push_in_bulk({}, sink);
  }
  return ingestion.finish();
}

}  // namespace ovate
