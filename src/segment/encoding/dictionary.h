#pragma once

#include <optional>

#include "column/column.h"
#include "segment/encoding/front_coding.h"
#include "segment/encoding/indexed.h"
#include "segment/encoding/lazy.h"
#include "segment/index_spec.h"

// Sorted strings are an indexed list, or 127 1 and a front-coded list. Sorted numbers are
//
//     0  flags:u8  count:le32  little-endian values
//
// where flag 1 puts null before the values, and flag 2 says that they are sorted.
namespace ovate::encoding {

/// `strings` are sorted, and are those other than null.
ByteWriter write_string_dictionary(std::span<const std::string_view> strings, bool has_null, const IndexSpec& spec);

class StringDictionary {
 public:
  /// `owner` keeps the stored bytes alive.
  StringDictionary(ByteReader& in, const SmooshReader& smoosh, std::shared_ptr<const void> owner);

  std::size_t size() const { return front_coded_ ? front_coded_->size() : plain_.size(); }
  bool has_null() const;
  const std::shared_ptr<const StringTable>& table() const;
  std::string describe() const;
  /// Checks what reading takes on trust: the order.
  void verify() const;

 private:
  std::shared_ptr<const StringTable> load() const;

  Indexed plain_;
  std::optional<FrontCoded> front_coded_;
  bool padded_ = false;
  std::shared_ptr<const void> owner_;
  Lazy<std::shared_ptr<const StringTable>> table_;
};

ByteWriter write_number_dictionary(std::string_view values, std::size_t value_bytes, bool has_null = false);

template <class T>
class NumberDictionary {
 public:
  NumberDictionary() = default;
  explicit NumberDictionary(ByteReader& in) {
    in.expect_version(0, "a dictionary of numbers");
    has_null_ = (in.byte() & 1) != 0;
    values_ = in.take(sizeof(T) * in.native<std::uint32_t>());
  }

  bool has_null() const { return has_null_; }
  /// Neither the size nor the index counts null.
  std::size_t size() const { return values_.size() / sizeof(T); }
  T operator[](std::size_t index) const { return load<T>(values_.data() + index * sizeof(T)); }

 private:
  std::string_view values_;
  bool has_null_ = false;
};

/// Throws unless the text is UTF-8.
std::string_view checked_utf8(std::string_view text);

}  // namespace ovate::encoding
