#include "input/text/block_reader.h"

#include <algorithm>

#include "base/error.h"

namespace ovate {
namespace {

/// A header is looked for in this much text, however few lines that is.
constexpr std::size_t kEnoughHeadBytes = std::size_t{4} << 20;
/// RowCutter may add these after the text.
constexpr std::size_t kEndBytes = 2;

}  // namespace

void BlockReader::read_more(TextBlock& block, std::size_t bytes) {
  const std::size_t size = block.buffer.size();
  block.buffer.reserve(size + bytes + kEndBytes);
  const std::size_t count = text_->stream->read({block.buffer.extend(bytes), bytes});
  block.buffer.resize(size + count);
  block.is_last = count < bytes || (contents_->is_plain() && block.text().size() == file_->size());
}

void BlockReader::restore_newlines(TextBlock& block) const {
  if (lines_end_in_carriage_returns_) std::replace(block.buffer.begin() + block.begin, block.buffer.end(), '\r', '\n');
}

TextBlock BlockReader::read_head() {
  const auto skipped = static_cast<std::size_t>(settings_.format.skip_header_rows);
  TextBlock head = TextBlock::empty();
  read_more(head, contents_->is_plain() ? std::min<std::uint64_t>(block_bytes_, file_->size()) : block_bytes_);
  std::size_t lines = count_newlines(head.text());
  while (!head.is_last && lines < skipped + (head.text().size() < kEnoughHeadBytes ? kHeaderSearchLines : 0)) {
    if (lines == 0 && head.text().size() >= kEnoughHeadBytes && head.text().find('\r') != std::string_view::npos) break;
    if (head.text().size() > settings_.limits.max_row_bytes) fail("{}: the lines to skip are too long", text_->name);
    read_more(head, head.text().size());
    lines = count_newlines(head.text());
  }
  lines_end_in_carriage_returns_ = lines == 0 && head.text().find('\r') != std::string_view::npos;
  if (lines_end_in_carriage_returns_) settings_.job.note_correction("read carriage returns as line endings");
  restore_newlines(head);

  TextLayout layout =
      find_layout(head.text(), head.is_last, text_->name, settings_.format, settings_.fields, settings_.job);
  const std::uint64_t first_line = count_newlines(head.text().substr(0, layout.header_bytes)) + 1;
  head.begin += layout.header_bytes;
  cutter_ = std::make_shared<RowCutter>(text_->name, std::move(layout), first_line, settings_.limits.max_row_bytes);
  turns_ = 0;
  return head;
}

BlockReader::Claim BlockReader::next_claim(TextBlock block) {
  Claim claim{cutter_, turns_++, blocks_++, offset_, std::move(block)};
  offset_ += claim.block.file_bytes;
  return claim;
}

std::optional<BlockReader::Claim> BlockReader::read_in_order() {
  if (!file_) {
    file_ = source_.open();
    contents_ = std::make_unique<FileContents>(file_, source_.name);
    block_bytes_ = file_->is_remote() && contents_->is_plain() ? kRemoteReadBytes : settings_.limits.block_bytes;
    text_ = contents_->next();
    is_exhausted_ = !text_;
    if (is_exhausted_) return std::nullopt;
    if (!contents_->is_plain() && !has_compression_suffix(source_.name)) {
      settings_.job.note_correction("decompressed a file whose name does not say that it is compressed");
    }
  }
  TextBlock block = cutter_ ? TextBlock::empty() : read_head();
  if (turns_ > 0) {
    read_more(block, block_bytes_);
    restore_newlines(block);
  }
  if (block.is_last) {
    text_ = contents_->next();
    is_exhausted_ = !text_;
    if (text_) settings_.job.note_correction("read every file of a zip archive, not just the first");
  }
  block.file_bytes = (is_exhausted_ ? file_->size() : contents_->bytes_used()) - offset_;
  reads_ranges_ = contents_->is_plain();
  Claim claim = next_claim(std::move(block));
  if (claim.block.is_last) cutter_.reset();
  return claim;
}

BlockReader::Claim BlockReader::claim_range() {
  const std::uint64_t bytes = std::min<std::uint64_t>(block_bytes_, file_->size() - offset_);
  is_exhausted_ = offset_ + bytes == file_->size();
  return next_claim({.file_bytes = bytes, .is_last = is_exhausted_});
}

void BlockReader::read_range(Claim& claim) const {
  TextBlock& block = claim.block;
  block.begin = TextBlock::kHeadroom;
  block.buffer.reserve(block.begin + block.file_bytes + kEndBytes);
  block.buffer.resize(block.begin + block.file_bytes);
  file_->read_at(claim.offset, {block.buffer.data() + block.begin, block.file_bytes});
  restore_newlines(block);
}

}  // namespace ovate
