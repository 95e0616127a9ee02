#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "ingest/cells.h"
#include "ingest/run_bytes.h"
#include "time/interval.h"

namespace ovate {

/// Which segment some rows are headed for, as far as is known yet.
struct Destination {
  Interval chunk;
  std::uint32_t bucket = 0;

  auto operator<=>(const Destination&) const = default;
};

/// An order for some rows that puts those with one destination together, and otherwise leaves them as they are.
struct Grouping {
  struct Part {
    Destination destination;
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
  };

  /// Row r goes to destinations[choices[r]].
  static Grouping of(const std::vector<Destination>& destinations, const Buffer<std::uint32_t>& choices);
  static Grouping whole(Destination destination, std::size_t rows) {
    return {.parts = {{destination, 0, static_cast<std::uint32_t>(rows)}}};
  }

  std::vector<Part> parts;
  /// Empty if the rows are in order already.
  Buffer<std::uint32_t> order;
};

/// Some thousands of rows that wait to become segments, in memory or spilled. Each column is kept as it was staged,
/// in as few whole bytes a row as its range needs, so any stretch of it can be read back without the rest.
class Run {
 public:
  /// Orders runs as their rows arrived.
  struct Position {
    std::uint64_t morsel = 0;
    std::uint64_t sequence = 0;

    auto operator<=>(const Position&) const = default;
  };

  /// `columns` are indexed as the staged ones are. A column without rows is absent.
  Run(Position position, const std::vector<Cells>& columns, Grouping grouping);

  /// A run with one destination as bytes, for another process of this program. Ids are kept as they are.
  void serialize(std::string& out) const;
  /// Takes those bytes off the front of `in`.
  explicit Run(std::string_view& in);

  Position position() const { return position_; }
  std::size_t rows() const { return parts_.back().end; }
  const std::vector<Grouping::Part>& parts() const { return parts_; }
  RunBytes& bytes() { return bytes_; }
  const RunBytes& bytes() const { return bytes_; }

  std::size_t column_count() const { return columns_.size(); }
  /// Whether the input had the column at all, and whether any row is not null.
  bool has_column(std::size_t index) const { return index < columns_.size() && columns_[index].present; }
  bool has_values(std::size_t index) const { return has_column(index) && columns_[index].kind != CellKind::Null; }
  /// The bytes of a column's strings that are not in its dictionary.
  std::size_t text_bytes(std::size_t index) const { return has_column(index) ? columns_[index].text_bytes : 0; }

  /// Adds rows [begin, end) of a column to `out`. Texts may point into this run. Thread-safe.
  void read(StagedColumn& column, std::size_t begin, std::size_t end, Cells& out) const;
  /// A whole column, in the form that it was packed in.
  Cells cells(std::size_t index) const;

 private:
  /// Where one column lies in the bytes. Its numbers are words, ids, or the offsets of its texts.
  struct Layout {
    bool present = false;
    CellKind kind = CellKind::Null;
    bool has_nulls = false;
    std::uint8_t width = 0;
    std::int64_t base = 0;
    std::size_t text_bytes = 0;
    std::size_t numbers_at = 0;
    std::size_t nulls_at = 0;
    std::size_t texts_at = 0;
  };

  static Layout measure(const Cells& cells);
  static void pack(const Cells& cells, const Layout& layout, char* bytes);
  void unpack(const Layout& layout, std::size_t begin, std::size_t count, Cells& out) const;

  Position position_;
  std::vector<Grouping::Part> parts_;
  std::vector<Layout> columns_;
  RunBytes bytes_;
};

using RunPtr = std::shared_ptr<const Run>;

/// Neighbouring rows of a run that have one destination.
struct Slice {
  RunPtr run;
  Grouping::Part part;

  std::size_t rows() const { return part.end - part.begin; }
};

std::size_t row_count(std::span<const Slice> slices);
Cells read_cells(std::span<const Slice> slices, StagedColumn& column);

}  // namespace ovate
