#include <re2/re2.h>

#include "base/error.h"
#include "base/strings.h"
#include "input/text/delimited_row.h"
#include "input/text/header.h"
#include "input/text/row_parser.h"
#include "input/text/text_cells.h"

namespace ovate {
namespace {

class RegexParser final : public RowParser {
 public:
  RegexParser(const InputFormat& format, const FieldSelection& selection, Job& job)
      : format_(format), job_(job), pattern_(format.pattern, RE2::Quiet) {
    if (!pattern_.ok())
      refuse("inputFormat.pattern: {} (look-around and back-references are not supported)", pattern_.error());
    std::vector<std::string> names = format.columns;
    names.resize(format.columns.empty() ? pattern_.NumberOfCapturingGroups()
                                        : std::min<std::size_t>(names.size(), pattern_.NumberOfCapturingGroups()));
    for (std::size_t group = 0; format.columns.empty() && group < names.size(); ++group) {
      names[group] = default_column_name(group);
    }
    fields_ = select_fields(names, selection);
    groups_.resize(fields_.empty() ? 0 : fields_.back().position + 2);
  }

  ParsedRows parse(RowText& text) override {
    ParsedRows parsed;
    std::vector<std::shared_ptr<StringTable>> tables(fields_.size());
    for (auto& table : tables)
      table = std::make_shared<StringTable>(StringTable{.padded = true, .untyped = true, .owner = text.owner});
    bool has_lists = false;
    for (std::size_t lines = batch_rows_for(fields_.size()); lines > 0 && !text.rest.empty(); --lines) {
      const std::size_t bytes = first_line_bytes(text.rest);
      const std::string_view line = without_line_ending(text.rest.substr(0, bytes));
      text.rest.remove_prefix(bytes);
      if (line.empty()) continue;
      if (!pattern_.Match(line, 0, line.size(), RE2::ANCHOR_BOTH, groups_.data(), static_cast<int>(groups_.size()))) {
        if (!trim(line).empty()) parsed.unparseable.push_back({line, "the line does not match the pattern"});
        continue;
      }
      has_lists = has_lists || line.find(format_.list_delimiter) != std::string_view::npos;
      parsed.texts.push_back(line);
      for (std::size_t i = 0; i < fields_.size(); ++i) tables[i]->entries.push_back(groups_[fields_[i].position + 1]);
    }
    parsed.rows.rows = parsed.texts.size();
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      parsed.rows.columns.push_back({fields_[i].name, column_of_cells(std::move(tables[i]), has_lists, format_, job_)});
    }
    return parsed;
  }

 private:
  const InputFormat& format_;
  Job& job_;
  RE2 pattern_;
  std::vector<TextLayout::Field> fields_;
  /// The whole match, and then the groups up to the last one that is read.
  std::vector<std::string_view> groups_;
};

}  // namespace

std::unique_ptr<RowParser> make_regex_parser(const InputFormat& format, const FieldSelection& fields, Job& job) {
  return std::make_unique<RegexParser>(format, fields, job);
}

}  // namespace ovate
