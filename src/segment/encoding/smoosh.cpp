#include "segment/encoding/smoosh.h"

#include "base/strings.h"
#include "base/whole_text.h"
#include "segment/segment_reader.h"
#include "segment/segment_writer.h"

namespace ovate::encoding {
namespace {

constexpr std::size_t kSmallPieceBytes = 64 << 10;
constexpr std::size_t kMaxPendingBytes = 1 << 20;
constexpr std::size_t kLargePartBytes = 4 << 20;

std::string smoosh_name(std::size_t file) { return text("{:05}.smoosh", file); }

std::size_t parse_size(std::string_view digits) {
  const auto size = whole_text_as<std::size_t>(digits);
  require(size.has_value(), "meta.smoosh holds a bad number");
  return *size;
}

}  // namespace

void SmooshWriter::add(const std::string& name, const ByteWriter& part) {
  const std::size_t size = part.size();
  if (size > max_file_bytes_) {
    throw ColumnTooLarge(text("column {} takes {} bytes in one segment, and Druid allows {}", quoted_excerpt(name),
                              size, max_file_bytes_));
  }
  std::unique_lock lock(mutex_);
  File& file = file_for(size);
  if (!places_.emplace(name, text("{},{},{}", file.number, file.bytes, file.bytes + size)).second)
    fail("a column cannot be named {}: Druid's segments use that name for something else", quoted_excerpt(name));
  file.bytes += size;
  if (size < kLargePartBytes) return write(file, part);
  file.is_busy = true;
  lock.unlock();
  write(file, part);
  lock.lock();
  file.is_busy = false;
}

SmooshWriter::File& SmooshWriter::file_for(std::size_t size) {
  const auto found = std::ranges::find_if(
      files_, [&](const File& file) { return !file.is_busy && file.bytes + size <= max_file_bytes_; });
  return found != files_.end() ? *found : files_.emplace_back(File{.number = files_.size()});
}

void SmooshWriter::write(File& file, const ByteWriter& part) {
  for (const auto& piece : part.pieces()) {
    if (piece.size() < kSmallPieceBytes) {
      file.pending.append(piece);
      if (file.pending.size() >= kMaxPendingBytes) flush(file);
    } else {
      flush(file);
      output_.append(smoosh_name(file.number), piece);
    }
  }
}

void SmooshWriter::flush(File& file) {
  if (!file.pending.empty()) output_.append(smoosh_name(file.number), file.pending);
  file.pending.clear();
}

void SmooshWriter::finish() {
  for (File& file : files_) flush(file);
  std::string listing = text("v1,{},{}\n", max_file_bytes_, files_.size());
  for (const auto& [name, place] : places_) listing += text("{},{}\n", name, place);
  output_.append("meta.smoosh", listing);
}

std::string_view file_named(std::span<const SegmentFile> files, std::string_view name) {
  for (const auto& file : files)
    if (file.name == name) return file.bytes;
  fail("the file {} is missing", name);
}

SmooshReader::SmooshReader(std::span<const SegmentFile> files) {
  const auto lines = split(file_named(files, "meta.smoosh"), '\n');
  const auto header = split(lines.empty() ? "" : lines.front(), ',');
  require(header.size() == 3 && header[0] == "v1", "meta.smoosh has no header");
  for (std::size_t file = 0, count = parse_size(header[2]); file < count; ++file)
    files_.push_back(file_named(files, smoosh_name(file)));
  for (const std::string_view line : std::span(lines).subspan(1)) {
    if (line.empty()) continue;
    const auto fields = split(line, ',');
    require(fields.size() == 4, "meta.smoosh holds a bad line");
    const std::size_t file = parse_size(fields[1]), start = parse_size(fields[2]), end = parse_size(fields[3]);
    require(file < files_.size() && start <= end, "meta.smoosh holds a bad line");
    if (end > files_[file].size())
      fail("damaged: {} ends before {} does", smoosh_name(file), quoted_excerpt(fields[0]));
    parts_[fields[0]] = files_[file].substr(start, end - start);
  }
}

std::optional<std::string_view> SmooshReader::find(std::string_view name) const {
  const auto found = parts_.find(name);
  return found == parts_.end() ? std::nullopt : std::optional(found->second);
}

ByteReader SmooshReader::open(std::string_view name) const {
  const auto part = find(name);
  if (!part) fail("damaged: meta.smoosh does not list {}", quoted_excerpt(name));
  return ByteReader(*part);
}

std::uint64_t SmooshReader::bytes_under(std::string_view prefix) const {
  std::uint64_t total = 0;
  for (auto part = parts_.lower_bound(prefix); part != parts_.end() && part->first.starts_with(prefix); ++part)
    total += part->second.size();
  return total;
}

bool SmooshReader::is_padded(const char* end) const {
  return std::ranges::any_of(files_, [&](std::string_view file) {
    return file.size() >= 16 && std::less_equal()(file.data(), end) && std::less_equal()(end, &file[file.size() - 16]);
  });
}

}  // namespace ovate::encoding
