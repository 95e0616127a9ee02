#include "input/text/header.h"

#include <algorithm>
#include <unordered_set>

#include "base/error.h"
#include "base/strings.h"
#include "input/column_names.h"
#include "input/text/delimited_row.h"

namespace ovate {
namespace {

struct Dialect {
  std::string_view separator;
  bool quoting = false;

  bool operator==(const Dialect&) const = default;
};

struct Header {
  Dialect dialect;
  std::size_t offset = 0;
  std::size_t bytes = 0;
  std::vector<std::string> names;
};

Header header_at(std::string_view head, std::size_t offset, Dialect dialect) {
  const SplitRow row = split_row(head.substr(offset), dialect.separator, dialect.quoting);
  return {dialect, offset, row.bytes, field_texts(row, dialect.quoting)};
}

std::size_t skip_blank_lines(std::string_view head, std::size_t offset) {
  while (offset < head.size()) {
    const std::size_t bytes = first_line_bytes(head.substr(offset));
    if (head.substr(offset, bytes).find_first_not_of(" \r\n") != std::string_view::npos) break;
    offset += bytes;
  }
  return offset;
}

std::size_t count_named(const Header& header) {
  return std::ranges::count_if(header.names, [](const std::string& name) { return !name.empty(); });
}

/// The first line that names the time column, or else the first line. Where the time is optional, any column of the
/// spec will do, but only below a narrower line: a value in the rows might happen to spell a name.
Header find_header(std::string_view head, std::size_t top, Dialect declared, const FieldSelection& fields) {
  std::unordered_set<std::string> telling{loosely(fields.time_column)};
  if (fields.time_is_optional) {
    for (const std::string& name : fields.named) telling.insert(loosely(name));
  }
  telling.erase("");
  const Dialect dialects[] = {declared, {";", true}, {"\t", declared.quoting}, {"|", true}, {"\t", true}, {",", true}};
  std::size_t offset = top;
  for (std::size_t line = 0; line < kHeaderSearchLines && offset < head.size(); ++line) {
    for (const Dialect dialect : dialects) {
      Header header = header_at(head, offset, dialect);
      if (std::ranges::none_of(header.names, [&](const auto& name) { return telling.contains(loosely(name)); }))
        continue;
      if (line == 0 || !fields.time_is_optional || count_named(header_at(head, top, dialect)) < count_named(header)) {
        return header;
      }
    }
    offset += first_line_bytes(head.substr(offset));
  }
  return header_at(head, top, declared);
}

/// Whether a space follows each separator in the header and the first row, though the spec's names have none.
bool pads_separators(std::string_view head, const Header& header, const FieldSelection& fields) {
  const auto is_padded = [&](std::size_t offset) {
    const SplitRow row = split_row(head.substr(offset), header.dialect.separator, header.dialect.quoting, true);
    return row.fields.size() > 1 && std::all_of(row.fields.begin() + 1, row.fields.end(), [](std::string_view field) {
             return field.empty() || field[0] == ' ' || field[0] == '"';
           });
  };
  const auto is_named_without_space = [&](const std::string& name) {
    return name.starts_with(' ') && std::ranges::count(fields.named, trim(name)) > 0;
  };
  return is_padded(header.offset) && is_padded(skip_blank_lines(head, header.offset + header.bytes)) &&
         std::ranges::any_of(header.names, is_named_without_space);
}

void set_columns(TextLayout& layout, Dialect dialect, std::vector<std::string> names, const FieldSelection& fields,
                 const std::string& file) {
  layout.separator = dialect.separator;
  layout.row_end = dialect.quoting ? TextLayout::RowEnd::UnquotedNewline : TextLayout::RowEnd::Newline;
  layout.width = names.size();
  if (!fields.time_is_optional && std::ranges::find(names, fields.time_column) == names.end()) {
    layout.defect = text("the time column {} is not among the columns {}", quoted_excerpt(fields.time_column),
                         quoted_excerpt(join(names, ", ")));
  }
  for (std::size_t position = 0; position < names.size(); ++position) {
    if (trim(names[position]).empty()) names[position] = default_column_name(position);
  }
  layout.fields = select_fields(names, fields);
  std::unordered_set<std::string_view> seen;
  for (const TextLayout::Field& field : layout.fields) {
    if (!seen.insert(field.name).second) fail("{}: two columns are called {}", file, quoted_excerpt(field.name));
  }
}

/// Rows may be longer than the spec's list of columns if the first one is: the list then names only leading fields.
TextLayout layout_of_listed_columns(std::string_view head, std::size_t top, Dialect dialect, const InputFormat& format,
                                    const FieldSelection& fields, const std::string& file) {
  TextLayout layout{.header_bytes = top, .header_line = join(format.columns, dialect.separator)};
  const std::size_t first_row = skip_blank_lines(head, top);
  // Druid ignores a delimiter in a CSV spec, so a spec that runs there may have a wrong one.
  if (dialect.quoting && header_at(head, first_row, dialect).names.size() == 1 && format.columns.size() > 1)
    dialect.separator = ",";
  layout.allows_longer_rows = header_at(head, first_row, dialect).names.size() > format.columns.size();
  set_columns(layout, dialect, format.columns, fields, file);
  return layout;
}

}  // namespace

std::string default_column_name(std::size_t position) { return text("column_{}", position + 1); }

TextLayout find_delimited_layout(std::string_view head, bool is_whole, const std::string& name,
                                 const InputFormat& format, const FieldSelection& fields, Job& job) {
  const Dialect declared{format.delimiter, format.kind == InputFormat::Kind::Csv};
  std::size_t skipped = 0;
  for (std::int64_t line = 0; line < format.skip_header_rows && skipped < head.size(); ++line) {
    skipped += first_line_bytes(head.substr(skipped));
  }
  if (!format.find_columns_from_header) return layout_of_listed_columns(head, skipped, declared, format, fields, name);

  Header header = find_header(head, skip_blank_lines(head, skipped), declared, fields);
  const std::string_view line = head.substr(header.offset, header.bytes);
  check_utf8(line, name, std::ranges::count(head.substr(0, header.offset), '\n') + 1);
  const bool leaves_quote_open = header.dialect.quoting && header.offset + header.bytes == head.size() &&
                                 header.names.back().starts_with('"') &&
                                 header.names.back().find('\n') != std::string::npos;
  if (leaves_quote_open) fail("{}: a quote in the header is never closed", name);
  if (!is_whole && !line.ends_with('\n')) fail("{}: no header ends in the first {} bytes", name, head.size());
  if (header.offset > skipped) job.note_correction("skipped the lines above the header");
  if (header.dialect != declared) {
    job.note_correction(text("split rows at {}{}, as their header is", quoted_excerpt(header.dialect.separator),
                             header.dialect.quoting ? " outside quotes" : ""));
  }
  const bool is_padded = pads_separators(head, header, fields);
  if (is_padded) job.note_correction("dropped the space after each separator");
  respell(header.names, fields, name + ": ", job);
  TextLayout layout{.header_bytes = header.offset + header.bytes,
                    .pads_separators = is_padded,
                    .header_line = std::string(without_line_ending(line))};
  set_columns(layout, header.dialect, std::move(header.names), fields, name);
  return layout;
}

}  // namespace ovate
