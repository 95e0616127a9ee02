#include "task/load.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/error.h"
#include "base/parallel.h"
#include "base/strings.h"
#include "input/binary/binary_input.h"
#include "input/column_names.h"
#include "input/open_input.h"
#include "spec/task_spec.h"
#include "task/load/file_format.h"
#include "task/load/load_spec.h"
#include "time/calendar.h"

namespace ovate {
namespace {

using Kind = ColumnType::Kind;

/// Also checks the options, before anything is read.
std::vector<SourceFile> list_source(const Value& source, const LoadOptions& options, Job& job) {
  if (options.no_time_column && (options.time_column || options.time_format)) {
    refuse("--no-time-column excludes --time-column and --time-format");
  }
  const LoadParts parts{.source = source,
                        .format = Value::object({{"type", "json"}}),
                        .dimensions_spec = Value::object(),
                        .segment_granularity = options.segment_granularity.value_or("day")};
  const TaskSpec task = parse_task(load_spec(parts, options));
  std::vector<SourceFile> files;
  for (const InputSource& part : std::get<IndexTask>(task.body).input.sources) {
    for (SourceFile& file : list_files(std::get<FileSource>(part), {}, job)) files.push_back(std::move(file));
  }
  if (files.empty()) fail("there is nothing to load: the files are empty");
  return files;
}

/// The columns of all the files. One whose type differs between them takes any value.
std::vector<DeclaredColumn> all_declared_columns(const std::vector<SourceFile>& files, InputFormat::Kind kind,
                                                 const Job& job) {
  std::vector<std::vector<DeclaredColumn>> declared(files.size());
  parallel_for(files.size(), [&](std::size_t index) { declared[index] = declared_columns(files[index], kind, job); });
  std::vector<DeclaredColumn> columns;
  std::unordered_map<std::string, std::size_t> places;
  for (const auto& of_file : declared) {
    for (const DeclaredColumn& column : of_file) {
      const auto [place, is_new] = places.try_emplace(column.name, columns.size());
      if (is_new) columns.push_back(column);
      if (columns[place->second].type != column.type) columns[place->second].type = {Kind::Json};
    }
  }
  return columns;
}

Kind type_of_json(const ColumnSurvey& column) {
  constexpr auto kLong = ColumnSurvey::bit(Value::Kind::Long);
  constexpr auto kDouble = ColumnSurvey::bit(Value::Kind::Double);
  constexpr auto kContainers = ColumnSurvey::bit(Value::Kind::Array) | ColumnSurvey::bit(Value::Kind::Object);
  if ((column.kinds & kContainers) != 0) return Kind::Json;
  if (column.kinds == kLong) return Kind::Long;
  if (column.kinds == kDouble) return Kind::Double;
  if (column.kinds == (kLong | kDouble)) return (column.spellings & kLongWhole) != 0 ? Kind::Json : Kind::Double;
  return Kind::String;
}

const char* dimension_type(Kind kind) {
  return kind == Kind::Long     ? "long"
         : kind == Kind::Float  ? "float"
         : kind == Kind::Double ? "double"
         : kind == Kind::String ? "string"
                                : "auto";
}

/// Days, unless that would give many segments with few rows each.
std::string granularity_for(Interval span, std::uint64_t rows) {
  constexpr std::int64_t kFewChunks = 62;
  constexpr std::int64_t kWorthwhileRows = 10'000;
  const std::int64_t most_chunks = std::max(kFewChunks, static_cast<std::int64_t>(rows) / kWorthwhileRows);
  const std::int64_t days = span.empty() ? 0 : (span.end - span.start) / kMillisPerDay;
  return days <= most_chunks ? "day" : days / 30 <= most_chunks ? "month" : "year";
}

class LoadPlanner {
 public:
  LoadPlanner(const std::vector<std::string>& paths, const LoadOptions& options, Job& job)
      : options_(options),
        job_(job),
        parts_{.source = source_of_paths(paths)},
        files_(list_source(parts_.source, options, job)),
        format_(find_file_format(files_, job)) {}

  LoadPlan plan() && {
    parts_.format = format_.to_json();
    choices_.push_back({"format", format_.describe()});
    if (format_.format.is_text()) {
      survey_text();
    } else {
      survey_binary();
    }
    if (!options_.no_time_column) parts_.time = choose_time(survey_, options_);
    choices_.push_back({"time", parts_.time ? text("{}, in the format {}", parts_.time->column, parts_.time->format)
                                            : "none, so every row gets 1970-01-01"});
    choose_dimensions();
    choose_chunks();
    return {load_spec(parts_, options_), std::move(choices_)};
  }

 private:
  TimeFormatSurvey time_formats_for(const std::string& column) const {
    const bool is_ruled_out = options_.time_column && loosely(column) != loosely(*options_.time_column);
    if (options_.no_time_column || is_ruled_out) return {};
    if (std::ranges::any_of(declared_, [&](const auto& other) { return other.is_time && other.name == column; })) {
      return TimeFormatSurvey::of_format("millis");
    }
    if (options_.time_format) return TimeFormatSurvey::of_format(*options_.time_format);
    return TimeFormatSurvey::of_usual_formats(options_.time_column || sounds_like_time(column));
  }

  void survey(const FieldSelection& fields) {
    const std::unique_ptr<Input> input = open_files(files_, format_.format, fields, job_);
    survey_ = survey_input(*input, [this](const std::string& column) { return time_formats_for(column); }, job_);
    if (survey_.rows > 0) return;
    fail("{}", survey_.bad_row.empty() ? text("{} holds no rows", files_.front().name) : survey_.bad_row);
  }

  void survey_text() {
    survey({.time_is_optional = true, .named = format_.columns, .discover = true, .discover_nested = true});
  }

  /// Reads only the columns that may hold the time: the declared ones, if there are any.
  void survey_binary() {
    declared_ = all_declared_columns(files_, format_.format.kind, job_);
    if (options_.no_time_column) return;
    const bool declares_times = std::ranges::any_of(declared_, &DeclaredColumn::is_time);
    std::vector<std::string> names;
    FieldSelection fields{.time_is_optional = true};
    for (const DeclaredColumn& column : declared_) {
      names.push_back(column.name);
      const bool may_hold_times =
          column.type.kind == Kind::String || (column.type.is_number() && sounds_like_time(column.name));
      if (column.is_time || column.name == kTimeColumn || (!declares_times && may_hold_times))
        fields.named.push_back(column.name);
    }
    if (options_.time_column) fields.named = {resolve_time_column(*options_.time_column, names)};
    survey(fields);
    for (const std::string& name : names) {
      if (std::ranges::count(fields.named, name) == 0) survey_.columns.push_back({.name = name});
    }
  }

  void add_dimension(const std::string& name, Kind kind) {
    if (parts_.time && name == parts_.time->column) return;
    if (name == kTimeColumn) refuse("the column {} can only be loaded as the time column", kTimeColumn);
    dimensions_.push_back(kind == Kind::String ? Value(name)
                                               : Value::object({{"type", dimension_type(kind)}, {"name", name}}));
    described_.push_back(text("{} ({})", name, dimension_type(kind)));
  }

  void add_text_dimensions() {
    Spellings all = 0;
    for (const ColumnSurvey& column : survey_.columns) all |= (column.spellings & kText) != 0 ? 0 : column.spellings;
    const bool has_commas_between_fields = format_.format.delimiter == ",";
    const NumberCustom custom{.commas_group = has_commas_between_fields || (all & (kDecimal | kCommaGroups)) != 0,
                              .commas_are_decimal = (all & kDecimalComma) != 0};
    for (const ColumnSurvey& column : survey_.columns) {
      // A separator at the end of every line makes no column.
      if (column.spellings == kBlank && column.name.starts_with("column_")) continue;
      const TextColumnType type = type_of_text(column.spellings, custom);
      add_dimension(column.name, type.kind);
      if (parts_.time && column.name == parts_.time->column) continue;
      if (const std::optional<std::string> cleaning = type.cleaning(column.name)) {
        parts_.transforms.push_back(
            Value::object({{"type", "expression"}, {"name", column.name}, {"expression", *cleaning}}));
      }
      if (type.has_decimal_comma) choices_.push_back({"numbers", text("{} has decimal commas", column.name)});
      if (!column.odd_one_out.empty())
        choices_.push_back({"numbers", text("{} stays text, for values such as {}", column.name, column.odd_one_out)});
      if (type.is_ambiguous) {
        choices_.push_back(
            {"numbers", text("{} stays text: its commas and points could mark decimals or thousands", column.name)});
      }
    }
  }

  void choose_dimensions() {
    if (!format_.format.is_text()) {
      for (const DeclaredColumn& column : declared_) add_dimension(column.name, column.type.kind);
    } else if (format_.format.kind == InputFormat::Kind::Json) {
      for (const ColumnSurvey& column : survey_.columns) add_dimension(column.name, type_of_json(column));
    } else {
      add_text_dimensions();
    }
    parts_.dimensions_spec = Value::object({{"dimensions", std::move(dimensions_)}});
    choices_.push_back({"columns", described_.empty() ? "none but the time" : join(described_, ", ")});
  }

  /// A replacement in chunks that the user did not choose must hide no day beyond the files' own.
  void choose_chunks() {
    const Interval span = parts_.time ? parts_.time->span : Interval();
    parts_.segment_granularity = options_.segment_granularity.value_or(granularity_for(span, survey_.rows));
    if (options_.replace && !options_.segment_granularity && parts_.segment_granularity != "day") {
      parts_.interval = Granularity::named("day")->widen(span);
    }
    choices_.push_back(
        {"segments", text("by {}, {}", parts_.segment_granularity,
                          options_.replace ? "replacing what is stored for their times" : "added to what is stored")});
  }

  const LoadOptions& options_;
  Job& job_;
  LoadParts parts_;
  const std::vector<SourceFile> files_;
  const FileFormat format_;
  std::vector<DeclaredColumn> declared_;
  InputSurvey survey_;
  Value::Array dimensions_;
  std::vector<std::string> described_;
  std::vector<LoadPlan::Choice> choices_;
};

}  // namespace

LoadPlan plan_load(const std::vector<std::string>& paths, const LoadOptions& options, Job& job) {
  LoadPlan plan;
  with_threads(job.resources.threads, [&] { plan = LoadPlanner(paths, options, job).plan(); });
  return plan;
}

}  // namespace ovate
