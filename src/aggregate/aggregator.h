#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "column/batch.h"
#include "column/column_type.h"
#include "column/convert.h"

namespace ovate {

/// The running totals of one aggregator for many groups, numbered from 0. One thread at a time.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  /// Makes room for this many groups. New ones are empty.
  virtual void grow(std::size_t groups) = 0;
  /// A hint that there may come to be so many. It takes addresses, and no memory until they are used.
  virtual void reserve(std::size_t /*groups*/) {}
  /// Does the part of an ingestion's add() that needs no groups, if there is any, and gives the rows to add in place
  /// of these. They suit any accumulator of this aggregator.
  virtual std::optional<Batch> read_ahead(const Batch& /*rows*/, ConversionReport& /*report*/) const { return {}; }
  /// Adds row r of `rows` to group groups[r]. Ingestion passes a report and gets its rules for reading numbers; a
  /// query passes none.
  virtual void add(const Batch& rows, std::span<const std::uint32_t> groups, ConversionReport* report) = 0;
  /// Adds row r of what finish() gave, or a segment stores, to group groups[r].
  virtual void merge(const Column& partial, std::span<const std::uint32_t> groups) = 0;
  /// A row for each group, in the form that a segment stores: a column of numbers, or a ValueColumn of bytes. Leaves
  /// no groups. Throws Error if a long sum has overflowed.
  virtual Column finish() = 0;
  /// An estimate, quick enough to ask for after every batch.
  virtual std::size_t allocated_bytes() const = 0;
  /// Lets a long sum wrap around instead, as it does in Druid's queries.
  virtual void allow_overflow() {}
};

/// An entry of a metricsSpec or of a query's aggregations. Immutable and thread-safe.
class Aggregator {
 public:
  virtual ~Aggregator() = default;

  virtual const std::string& name() const = 0;
  virtual std::vector<std::string> required_fields() const = 0;
  /// The type of the column that finish() gives.
  virtual ColumnType stored_type() const = 0;
  virtual std::unique_ptr<Accumulator> make_accumulator() const = 0;
  /// Turns what finish() gave into a query's answer, such as a sketch into its estimate.
  virtual ColumnPtr finalize(ColumnPtr stored) const = 0;
  /// Druid's JSON for this aggregator, and for the one that combines its stored column again.
  virtual Value to_json() const = 0;
  virtual Value combining_json() const = 0;
};

using AggregatorPtr = std::shared_ptr<const Aggregator>;

}  // namespace ovate
