#include "base/json.h"
#include "base/strings.h"
#include "column/convert.h"
#include "export/row_output.h"
#include "query/json_rows.h"
#include "time/iso_time.h"

namespace ovate {
namespace {

using Kind = ColumnType::Kind;

/// A StringColumn of what `spell` appends for each row. It returns false for null.
ColumnPtr spelled(std::size_t rows, const std::function<bool(std::string&, std::size_t)>& spell) {
  auto table = std::make_shared<StringTable>(StringTable{.padded = true});
  std::string cell;
  for (std::size_t row = 0; row < rows; ++row) {
    cell.clear();
    table->entries.push_back(spell(cell, row) ? table->arena.copy(cell) : std::string_view());
  }
  return share(StringColumn::of_entries(std::move(table)));
}

ColumnPtr iso_times(const Column& times) {
  return spelled(row_count(times), [&](std::string& cell, std::size_t row) {
    const Value time = value_at(times, row);
    if (!time.is_null()) append_iso(cell, time.as_long());
    return !time.is_null();
  });
}

Delivery delivery_of(TextBuffer text, const ByteOutput& out) {
  return [&out, shared = std::make_shared<TextBuffer>(std::move(text))] { out(view_of(*shared)); };
}

class JsonLinesOutput : public RowOutput {
 public:
  JsonLinesOutput(std::vector<OutputField> fields, ByteOutput out) : fields_(std::move(fields)), out_(std::move(out)) {}

  Delivery prepare(const Batch& batch) override {
    Batch shown = batch;
    std::vector<std::string> names;
    for (const OutputField& field : fields_) {
      names.push_back(field.name);
      if (field.is_time) shown.set(field.name, iso_times(*batch[field.name]));
    }
    const JsonRows rows(shown, names, JsonRows::Shape::Object);
    TextBuffer lines;
    for (std::size_t row = 0; row < batch.rows; ++row) {
      rows.append(lines, row);
      lines.push_back('\n');
    }
    return delivery_of(std::move(lines), out_);
  }

 private:
  std::vector<OutputField> fields_;
  ByteOutput out_;
};

/// Lists and nested values become JSON, and sketches Base64.
ColumnPtr csv_texts(const ColumnPtr& column, const OutputField& field) {
  if (field.is_time) return iso_times(*column);
  // A virtual column may be a list for each row, even where none of them has more than one item.
  const auto* strings = std::get_if<StringColumn>(column.get());
  const bool is_scalar =
      strings != nullptr ? !strings->is_multi_value() : !std::holds_alternative<ValueColumn>(*column);
  if (field.type.kind <= Kind::String && !field.is_multi_value && is_scalar) {
    return to_strings(column);
  }
  return spelled(row_count(*column), [&](std::string& cell, std::size_t row) {
    Value value = value_at(*column, row);
    if (value.is_null()) return false;
    if ((field.is_multi_value || field.type.is_array()) && !value.is_array()) value = Value::array({value});
    const bool is_text = value.is_string() && field.type.kind != Kind::Json;
    cell = value.is_bytes() ? encode_base64(value.as_string()) : is_text ? value.as_string() : to_json(value);
    return true;
  });
}

bool looks_like_formula(std::string_view cell) {
  const std::size_t first = cell.find_first_not_of(' ');
  if (first == std::string_view::npos || std::string_view("=+-@\t\r\n").find(cell[first]) == std::string_view::npos) {
    return false;
  }
  const bool is_negative_number = cell[0] == '-' && cell.size() > 1 && cell[1] <= '9' && parse_double(cell);
  return !is_negative_number;
}

class CsvOutput : public RowOutput {
 public:
  CsvOutput(std::vector<OutputField> fields, ByteOutput out, bool raw)
      : fields_(std::move(fields)), out_(std::move(out)), raw_(raw) {
    TextBuffer header;
    for (const OutputField& field : fields_) append_cell(header, field.name, !raw_);
    header.back() = '\n';
    out_(view_of(header));
  }

  Delivery prepare(const Batch& batch) override {
    std::vector<ColumnPtr> columns;
    for (const OutputField& field : fields_) columns.push_back(csv_texts(batch[field.name], field));
    TextBuffer lines;
    for (std::size_t row = 0; row < batch.rows; ++row) {
      for (std::size_t index = 0; index < columns.size(); ++index) {
        const bool guarded = !raw_ && !fields_[index].type.is_number();
        append_cell(lines, std::get<StringColumn>(*columns[index]).text(row), guarded);
      }
      lines.back() = '\n';
    }
    return delivery_of(std::move(lines), out_);
  }

 private:
  /// Null is an empty field, and an empty string is "". Some spreadsheets split at semicolons or tabs too.
  static void append_cell(TextBuffer& out, std::string_view cell, bool guarded) {
    const bool needs_guard = guarded && looks_like_formula(cell);
    const auto is_special = [](char byte) {
      return byte == ',' || byte == '"' || byte == ';' || std::uint8_t(byte) < ' ';
    };
    if (is_null(cell) || (!needs_guard && !cell.empty() && std::ranges::none_of(cell, is_special))) {
      out.append(cell);
    } else {
      out.append(std::string_view(needs_guard ? "\"'" : "\""));
      for (const char byte : cell) {
        if (byte == '"') out.push_back('"');
        out.push_back(byte);
      }
      out.push_back('"');
    }
    out.push_back(',');
  }

  std::vector<OutputField> fields_;
  ByteOutput out_;
  bool raw_;
};

}  // namespace

std::unique_ptr<RowOutput> json_lines_output(std::vector<OutputField> fields, ByteOutput out) {
  return std::make_unique<JsonLinesOutput>(std::move(fields), std::move(out));
}

std::unique_ptr<RowOutput> csv_output(std::vector<OutputField> fields, ByteOutput out, bool raw) {
  return std::make_unique<CsvOutput>(std::move(fields), std::move(out), raw);
}

}  // namespace ovate
