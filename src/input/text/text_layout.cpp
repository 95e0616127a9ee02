#include "input/text/text_layout.h"

#include <simdutf.h>

#include <algorithm>
#include <unordered_set>

#include "base/error.h"
#include "base/strings.h"
#include "input/binary/binary_kind.h"
#include "input/text/byte_scan.h"
#include "input/text/delimited_row.h"
#include "input/text/header.h"

namespace ovate {
namespace {

/// What the text is instead, if its first bytes tell.
std::string other_kind_of_file(std::string_view head) {
  constexpr std::size_t kTarMagicOffset = 257;
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) return "is UTF-16: save it as UTF-8";
  if (const auto kind = binary_kind(head)) return text("is {}", format_name(*kind));
  if (head.starts_with("\xD0\xCF\x11\xE0")) return "is an Excel workbook: save its sheet as CSV";
  if (head.size() > kTarMagicOffset && head[kTarMagicOffset - 1] == 0 &&
      head.substr(kTarMagicOffset).starts_with("ustar")) {
    return "is a tar archive: unpack it first";
  }
  if (head.size() >= 4 && (head[0] == 0) != (head[1] == 0) && (head[0] == 0) == (head[2] == 0) &&
      (head[1] == 0) == (head[3] == 0)) {
    return "seems to be UTF-16: save it as UTF-8";
  }
  return {};
}

/// Why the rows of a JSON text are not one to a line, or nothing if they are. A first line that is merely cut short is
/// followed by another object, not by the rest of its own.
std::string_view why_rows_are_not_lines(std::string_view head, bool is_whole) {
  head = trim(head);
  if (head.starts_with('[')) {
    const std::string_view items = trim(head.substr(1));
    return items.starts_with('{') || items.starts_with(']') ? "read the objects of a JSON array as rows" : "";
  }
  if (!head.starts_with('{')) return {};
  const std::string_view line = head.substr(0, first_line_bytes(head));
  JsonNesting nesting;
  std::size_t rows = 0;
  for (const char byte : line) rows += std::size_t{nesting.advance(byte)};
  if (line.size() == head.size()) return rows > 1 && !is_whole ? "read several JSON objects from one line" : "";
  const bool continues = nesting.objects > 0 && !nesting.in_string && head[line.size()] != '{';
  return continues ? "read JSON objects that span several lines" : "";
}

}  // namespace

std::size_t check_text_start(std::string_view head, const std::string& name) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const std::string kind = other_kind_of_file(head);
  if (!kind.empty()) fail("{}, line 1: expected UTF-8 text, but the file {}", name, kind);
  return head.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
}

void check_utf8(std::string_view text, const std::string& name, std::uint64_t first_line) {
  if (simdutf::validate_utf8(text.data(), text.size())) return;
  const std::string_view before = text.substr(0, simdutf::validate_utf8_with_errors(text.data(), text.size()).count);
  fail("{}, line {}: byte {} of the line, 0x{:02X}, is not valid UTF-8; convert the file to UTF-8, as with iconv", name,
       first_line + std::ranges::count(before, '\n'), before.size() - before.rfind('\n'),
       static_cast<unsigned char>(text[before.size()]));
}

std::vector<TextLayout::Field> select_fields(const std::vector<std::string>& names, const FieldSelection& fields) {
  const std::unordered_set<std::string_view> named(fields.named.begin(), fields.named.end());
  const std::unordered_set<std::string_view> excluded(fields.excluded.begin(), fields.excluded.end());
  std::vector<TextLayout::Field> selected;
  for (std::size_t position = 0; position < names.size(); ++position) {
    const std::string& name = names[position];
    if (named.contains(name) || (fields.discover && !excluded.contains(name))) selected.push_back({position, name});
  }
  return selected;
}

TextLayout find_layout(std::string_view head, bool is_whole, const std::string& name, const InputFormat& format,
                       const FieldSelection& fields, Job& job) {
  const std::size_t mark = check_text_start(head, name);
  head.remove_prefix(mark);
  TextLayout layout;
  if (format.kind == InputFormat::Kind::Json) {
    const std::string_view correction = why_rows_are_not_lines(head, is_whole);
    if (!correction.empty()) {
      layout.row_end = TextLayout::RowEnd::ClosingBrace;
      job.note_correction(std::string(correction));
    }
  } else {
    if (mark > 0) job.note_correction("ignored a byte order mark");
    if (format.kind != InputFormat::Kind::Regex)
      layout = find_delimited_layout(head, is_whole, name, format, fields, job);
  }
  layout.header_bytes += mark;
  return layout;
}

}  // namespace ovate
