#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "column/batch.h"

namespace ovate {

/// Text that is being written, in a Buffer because that grows without clearing.
using TextBuffer = Buffer<char>;

inline std::string_view view_of(const TextBuffer& buffer) { return {buffer.data(), buffer.size()}; }

/// Writes the rows of a batch as JSON objects or arrays, spelled as Druid spells them. Thread-safe.
class JsonRows {
 public:
  enum class Shape : std::uint8_t { Object, Array };

  /// A name that the batch lacks gives nulls.
  JsonRows(const Batch& batch, std::span<const std::string> names, Shape shape);

  void append(TextBuffer& out, std::size_t row) const;

 private:
  struct Field {
    /// The punctuation and key that come before the value.
    std::string prefix;
    ColumnPtr column;
  };

  std::vector<Field> fields_;
  std::string_view suffix_;
};

}  // namespace ovate
