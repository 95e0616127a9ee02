#pragma once

#include <memory>
#include <vector>

#include "query/part_reader.h"
#include "query/run_query.h"
#include "timeline/timeline.h"

namespace ovate {

using PartReaderPtr = std::shared_ptr<const PartReader>;

/// One run of a query over one snapshot.
class Execution {
 public:
  /// Throws Error if a segment that the query names is not there.
  Execution(const Query& query, const QuerySource& source, Job& job);

  const QueryPlan& plan;
  Job& job;
  /// By time and partition.
  const std::vector<SegmentPart> parts;

  /// Throws Cancelled or QueryTimeout. Thread-safe, as are the next two.
  void check() const;
  std::shared_ptr<const SegmentReader> open_segment(const SegmentPart& part) const;
  PartReaderPtr open(const SegmentPart& part) const;
  /// Opens the parts from `first` on, in parallel, as many as keep the threads busy.
  std::vector<PartReaderPtr> open_some(std::size_t first) const;

 private:
  SegmentCache& segments_;
  Instant started_;
};

/// What the query would read now.
std::vector<SegmentPart> parts_of(const Query& query, const QuerySource& source);

/// The names of a segment's columns as Druid lists them: those that it is sorted by come first.
std::vector<std::string> listed_columns(const SegmentReader& segment);

// One for each type of query.
void answer(const ScanQuery& query, const Execution& run, const AnswerSink& sink);
void answer(const TimeseriesQuery& query, const Execution& run, const AnswerSink& sink);
void answer(const TopNQuery& query, const Execution& run, const AnswerSink& sink);
void answer(const GroupByQuery& query, const Execution& run, const AnswerSink& sink);
void answer(const SearchQuery& query, const Execution& run, const AnswerSink& sink);
void answer(const TimeBoundaryQuery& query, const Execution& run, const AnswerSink& sink);
void answer(const DataSourceMetadataQuery& query, const Execution& run, const AnswerSink& sink);
void answer(const SegmentMetadataQuery& query, const Execution& run, const AnswerSink& sink);

}  // namespace ovate
