#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/job.h"
#include "input/input.h"
#include "input/input_spec.h"
#include "input/text/text_layout.h"

namespace ovate {

/// Some whole rows of valid UTF-8, as RowCutter gives them.
struct RowText {
  /// What is left to parse.
  std::string_view rest;
  const TextLayout& layout;
  /// Keeps the bytes alive.
  std::shared_ptr<const void> owner;
};

struct ParsedRows {
  struct Unparseable {
    std::string_view text;
    std::string reason;
    /// It may have swallowed other rows, so it cannot be skipped and counted as one.
    bool is_fatal = false;
  };

  Batch rows;
  /// The text of each row.
  Buffer<std::string_view> texts;
  std::vector<Unparseable> unparseable;
};

/// Parses for one thread at a time, and may learn from what it has seen.
class RowParser {
 public:
  virtual ~RowParser() = default;

  /// One batch from the start of `text.rest`, which must not be empty. Always consumes something.
  virtual ParsedRows parse(RowText& text) = 0;
};

/// A batch has no more rows than this, and fewer where they are wide, so that it stays in the processor's cache.
inline constexpr std::size_t kMaxBatchRows = 2048;

inline std::size_t batch_rows_for(std::size_t columns) {
  return std::clamp<std::size_t>((std::size_t{1} << 18) / (columns + 1), 16, kMaxBatchRows);
}

/// The arguments must outlive the parsers.
std::unique_ptr<RowParser> make_json_parser(const InputFormat& format, const FieldSelection& fields, Job& job);
std::unique_ptr<RowParser> make_delimited_parser(const InputFormat& format, const FieldSelection& fields, Job& job);
std::unique_ptr<RowParser> make_regex_parser(const InputFormat& format, const FieldSelection& fields, Job& job);

}  // namespace ovate
