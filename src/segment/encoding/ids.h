#pragma once

#include <string>

#include "segment/encoding/blocks.h"

// Dictionary ids, each in as few whole bytes as the largest needs:
//
//     compressed         2  width:u8  count:be32  per_block:be32  codec:u8  blocks of little-endian ids
//     flat               0  width:u8  size:be32  big-endian ids  padding to a whole word
//     compressed lists   3  2  count:be32  per_block:be32  codec:u8  blocks of le32 starts  compressed ids
//     flat lists         1  width:u8  size:be32  rows:be32  end:be32 * rows  big-endian ids  padding
namespace ovate::encoding {

/// Whether ids are stored flat, with no blocks.
inline bool is_flat(Compression compression) {
  return compression == Compression::Uncompressed || compression == Compression::None;
}

ByteWriter write_ids(std::span<const std::uint32_t> ids, std::size_t cardinality, Compression compression);
/// Row r holds ids[offsets[r]] up to ids[offsets[r + 1]].
ByteWriter write_id_lists(std::span<const std::uint32_t> ids, std::span<const std::uint32_t> offsets,
                          std::size_t cardinality, Compression compression);

class Ids {
 public:
  Ids() = default;
  /// Reads what write_ids wrote. Every id must be less than `cardinality`.
  Ids(ByteReader& in, const SmooshReader& smoosh, std::size_t cardinality);

  std::size_t size() const { return size_; }
  Buffer<std::uint32_t> read(std::size_t begin, std::size_t end) const;
  /// Such as "2-byte ids, lz4".
  std::string describe() const;

 private:
  friend class IdLists;

  void open_blocks(ByteReader& in, const SmooshReader& smoosh);
  void open_flat(std::string_view bytes, std::size_t width);

  Blocks blocks_;
  std::size_t size_ = 0;
  std::size_t width_ = 4;
  std::size_t cardinality_ = -1;
  bool big_endian_ = false;
};

class IdLists {
 public:
  IdLists(ByteReader& in, const SmooshReader& smoosh, std::size_t cardinality);

  std::size_t rows() const { return is_flat_ ? offsets_.size() : offsets_.size() - 1; }
  void read(std::size_t begin, std::size_t end, Buffer<std::uint32_t>& ids, Buffer<std::uint32_t>& offsets) const;
  std::string describe() const { return ids_.describe(); }

 private:
  Ids offsets_;
  Ids ids_;
  /// Flat offsets count bytes, and lack the first.
  bool is_flat_ = false;
};

}  // namespace ovate::encoding
