#include "segment/encoding/bytes.h"

#include "base/error.h"

namespace ovate::encoding {

void damaged(const char* problem) { fail("damaged: {}", problem); }

std::uint32_t ByteReader::vbyte() {
  std::uint32_t value = 0;
  for (int shift = 0; shift < 32; shift += 7) {
    const std::uint32_t next = byte();
    value |= (next & 0x7F) << shift;
    if (next >= 0x80) return value;
  }
  damaged("a length does not end");
}

void ByteReader::expect_version(std::uint8_t version, const char* structure) {
  if (const int found = byte(); found != version)
    fail("damaged, or of a newer format: version {} of {}", found, structure);
}

void append_vbyte(Buffer<char>& out, std::size_t value) {
  for (; value >= 0x80; value >>= 7) out.push_back(static_cast<char>(value & 0x7F));
  out.push_back(static_cast<char>(value | 0x80));
}

std::size_t ByteWriter::size() const {
  std::size_t total = 0;
  for (const auto& piece : pieces_) total += piece.size();
  return total;
}

void ByteWriter::adopt(Buffer<char> bytes) {
  pieces_.push_back(std::move(bytes));
  tail_is_adopted_ = true;
}

void ByteWriter::adopt(ByteWriter other) {
  for (auto& piece : other.pieces_) adopt(std::move(piece));
}

void ByteWriter::sized(std::string_view bytes) {
  big32(bytes.size());
  copy(bytes);
}

Buffer<char>& ByteWriter::tail() {
  if (std::exchange(tail_is_adopted_, false)) pieces_.emplace_back();
  return pieces_.back();
}

}  // namespace ovate::encoding
