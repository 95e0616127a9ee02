#pragma once

#include <functional>

#include "segment/encoding/bytes.h"

// A sorted list in buckets. Within a bucket, an item leaves out the start that it shares with an earlier one:
//
//     version:u8  bucket_size:u8  has_null:u8  count:vbyte  size:vbyte  start:le32 * (buckets - 1)  bucket * buckets
//     bucket:  length:vbyte units  (shared:vbyte length:vbyte units) * (bucket_size - 1)
namespace ovate::encoding {

struct FrontCoding {
  std::uint8_t version = 0;
  std::size_t bucket_size = 4;
  /// 1 for text, 4 for arrays of ids.
  std::size_t unit_bytes = 1;

  /// The earlier item is the bucket's first in version 0 of text, and otherwise the one before.
  bool shares_with_first() const { return version == 0 && unit_bytes == 1; }
};

/// `items` are those other than null.
ByteWriter write_front_coded(std::span<const std::string_view> items, bool has_null, FrontCoding coding);

class FrontCoded {
 public:
  FrontCoded(ByteReader& in, std::size_t unit_bytes);

  const FrontCoding& coding() const { return coding_; }
  bool has_null() const { return has_null_; }
  std::size_t size() const { return count_ + (has_null_ ? 1 : 0); }
  /// Visits the items other than null, in order. The view is valid during the call.
  void for_each(const std::function<void(std::string_view)>& visit) const;

 private:
  FrontCoding coding_;
  bool has_null_ = false;
  std::size_t count_ = 0;
  std::string_view buckets_;
};

}  // namespace ovate::encoding
