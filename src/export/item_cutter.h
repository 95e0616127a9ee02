#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "base/buffer.h"

namespace ovate {

/// Cuts a JSON array of objects into its items as the bytes arrive. Throws DruidError for anything else.
class ItemCutter {
 public:
  /// `item` is padded as a Buffer is.
  explicit ItemCutter(std::function<void(std::string_view item)> on_item) : on_item_(std::move(on_item)) {}

  void feed(std::string_view bytes);
  /// Throws unless the array was closed.
  void finish() const;

 private:
  enum class Expecting : std::uint8_t { Array, FirstItem, Item, Comma, Nothing };

  void read_punctuation(char byte);
  /// How many of the bytes belong to the open item.
  std::size_t scan_item(std::string_view bytes);

  std::function<void(std::string_view)> on_item_;
  Expecting expecting_ = Expecting::Array;
  Buffer<char> item_;
  std::size_t depth_ = 0;
  bool in_string_ = false;
  bool after_backslash_ = false;
};

}  // namespace ovate
