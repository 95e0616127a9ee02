#pragma once

#include <functional>

#include "segment/encoding/bytes.h"

// Druid's GenericIndexed, a list of byte strings that may be null:
//
//     1  sorted:u8  size:be32  count:be32  end:be32 * count  (marker:be32 bytes) * count
//
// `size` counts all that follows it, and the marker is -1 for null. Version 2 spreads the same over several parts.
namespace ovate::encoding {

class SmooshReader;

/// Some neighbouring items of a list that is being written.
class ItemWriter {
 public:
  void reserve(std::size_t items, std::size_t bytes) {
    ends_.reserve(items);
    bytes_.reserve(bytes + items * kMarkerBytes);
  }
  /// Starts an item, and returns the buffer to append its bytes to.
  Buffer<char>& begin_item(bool is_null = false) {
    store<std::int32_t>(bytes_.extend(kMarkerBytes), is_null ? -1 : 0);
    return bytes_;
  }
  void end_item() { ends_.push_back(static_cast<std::uint32_t>(bytes_.size())); }
  /// An item with no data pointer is null.
  void add(std::string_view item) {
    begin_item(item.data() == nullptr).append(item);
    end_item();
  }

  static constexpr std::size_t kMarkerBytes = 4;

 private:
  friend ByteWriter write_indexed(std::size_t, std::size_t, bool,
                                  const std::function<void(std::size_t, std::size_t, ItemWriter&)>&);

  Buffer<char> bytes_;
  Buffer<std::uint32_t> ends_;
};

/// `write(begin, end, out)` writes those items. It is called in parallel, for `items_per_call` at a time.
ByteWriter write_indexed(std::size_t count, std::size_t items_per_call, bool sorted,
                         const std::function<void(std::size_t, std::size_t, ItemWriter&)>& write);
/// A short list. It is marked as sorted if it is.
ByteWriter write_indexed(std::span<const std::string_view> items);

class Indexed {
 public:
  Indexed() = default;
  Indexed(ByteReader& in, const SmooshReader& smoosh);

  std::size_t size() const { return ends_.size() / 4; }
  bool is_in_one_part() const { return big_endian_; }
  /// A null item has no data pointer.
  std::string_view operator[](std::size_t index) const {
    const std::string_view values = values_[index >> part_shift_];
    const bool is_first = (index & ((std::size_t{1} << part_shift_) - 1)) == 0;
    const std::size_t begin = (is_first ? 0 : end_of(index - 1)) + ItemWriter::kMarkerBytes, end = end_of(index);
    require(begin <= end && end <= values.size(), "an offset lies outside its list");
    if (begin == end && values[begin - ItemWriter::kMarkerBytes] == '\xFF') return {};
    return {values.data() + begin, end - begin};
  }

 private:
  std::size_t end_of(std::size_t index) const {
    const auto end = load<std::uint32_t>(ends_.data() + 4 * index);
    return big_endian_ ? swapped(end) : end;
  }

  std::string_view ends_;
  std::vector<std::string_view> values_;
  unsigned part_shift_ = 32;
  bool big_endian_ = true;
};

}  // namespace ovate::encoding
