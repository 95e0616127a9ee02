#include "task/load/column_survey.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <unordered_map>

#include "base/error.h"
#include "base/parallel.h"
#include "base/strings.h"

namespace ovate {
namespace {

using Kind = Value::Kind;
using TimeFormatsFor = std::function<TimeFormatSurvey(const std::string&)>;

constexpr std::int64_t kExactLongs = std::int64_t{1} << 53;

void add_time(ColumnSurvey& survey, std::string_view value) {
  if (value.empty()) return;
  if (survey.example.empty()) survey.example = quoted_excerpt(value);
  survey.times.add(value);
}

void add_long(ColumnSurvey& survey, std::int64_t number) {
  survey.kinds |= ColumnSurvey::bit(Kind::Long);
  if (number > kExactLongs || number < -kExactLongs) survey.spellings |= kLongWhole;
  if (!survey.times.is_hopeless()) add_time(survey, number_text(number));
}

void add_double(ColumnSurvey& survey, double number) {
  survey.kinds |= ColumnSurvey::bit(Kind::Double);
  if (!survey.times.is_hopeless()) add_time(survey, text("{}", number));
}

void add_values(ColumnSurvey& /*survey*/, const NullColumn& /*nulls*/) {}

void add_values(ColumnSurvey& survey, const BoolColumn& /*flags*/) { survey.kinds |= ColumnSurvey::bit(Kind::Bool); }

template <class T>
void add_values(ColumnSurvey& survey, const NumberColumn<T>& numbers) {
  for (std::size_t row = 0; row < numbers.values.size(); ++row) {
    if (numbers.is_null(row)) continue;
    if constexpr (std::is_integral_v<T>) {
      add_long(survey, numbers.values[row]);
    } else {
      add_double(survey, numbers.values[row]);
    }
  }
}

void add_spellings(ColumnSurvey& survey, const StringColumn& strings) {
  const std::string_view* const entries = strings.table->entries.data();
  Spellings spellings = survey.spellings;
  for (const std::uint32_t id : strings.ids) spellings |= spelling_of(entries[id]);
  survey.spellings = spellings;
  if ((spellings & kText) == 0) return;
  const auto is_text = [&](std::uint32_t id) { return spelling_of(entries[id]) == kText; };
  const auto is_number = [&](std::uint32_t id) {
    return (spelling_of(entries[id]) & (kBlank | kNullMarker | kText)) == 0;
  };
  if (std::ranges::count_if(strings.ids, is_number) > std::ranges::count_if(strings.ids, is_text)) {
    survey.odd_one_out = quoted_excerpt(entries[*std::ranges::find_if(strings.ids, is_text)]);
  }
}

void add_values(ColumnSurvey& survey, const StringColumn& strings) {
  survey.kinds |= ColumnSurvey::bit(Kind::String);
  if (strings.is_multi_value() || !strings.table->untyped) survey.spellings |= kText;
  if ((survey.spellings & kText) == 0) add_spellings(survey, strings);
  const std::string_view* const entries = strings.table->entries.data();
  for (const std::uint32_t id : strings.ids) {
    if (survey.times.is_hopeless()) break;
    add_time(survey, entries[id]);
  }
}

void add_values(ColumnSurvey& survey, const ValueColumn& mixed) {
  for (const Value& value : mixed.values) {
    if (value.is_null()) continue;
    survey.kinds |= ColumnSurvey::bit(value.kind());
    if (value.is_long()) add_long(survey, value.as_long());
    if (value.is_double()) add_double(survey, value.as_double());
    if (value.is_string() && !survey.times.is_hopeless()) add_time(survey, value.as_string());
  }
}

class Surveyor {
 public:
  explicit Surveyor(const TimeFormatsFor& time_formats_for) : time_formats_for_(time_formats_for) {}

  InputSurvey found;

  void read(Morsel& morsel, Job& job) {
    for (std::size_t number = 0; const std::optional<InputBatch> batch = morsel.next(); ++number) {
      job.check_cancelled();
      job.progress.done += batch->bytes;
      found.rows += batch->rows.rows;
      if (found.bad_row.empty() && !batch->unparseable.empty()) {
        const auto& [origin, reason] = batch->unparseable.front();
        found.bad_row = text("{}, line {}: {}", origin.file, origin.line, reason);
      }
      for (std::size_t place = 0; const auto& [name, column] : batch->rows.columns) {
        ColumnSurvey& survey = survey_of(name, {morsel.position, number, place++});
        std::visit([&](const auto& values) { add_values(survey, values); }, *column);
      }
    }
  }

  void merge(const InputSurvey& other) {
    found.rows += other.rows;
    if (found.bad_row.empty()) found.bad_row = other.bad_row;
    for (const ColumnSurvey& theirs : other.columns) {
      ColumnSurvey& ours = survey_of(theirs.name, theirs.first_seen);
      ours.kinds |= theirs.kinds;
      ours.spellings |= theirs.spellings;
      ours.times.merge(theirs.times);
      if (ours.odd_one_out.empty()) ours.odd_one_out = theirs.odd_one_out;
      if (ours.example.empty()) ours.example = theirs.example;
    }
  }

 private:
  ColumnSurvey& survey_of(const std::string& name, decltype(ColumnSurvey::first_seen) seen) {
    const auto [place, is_new] = places_.try_emplace(name, found.columns.size());
    if (is_new) found.columns.push_back({.name = name, .times = time_formats_for_(name), .first_seen = seen});
    ColumnSurvey& survey = found.columns[place->second];
    survey.first_seen = std::min(survey.first_seen, seen);
    return survey;
  }

  const TimeFormatsFor& time_formats_for_;
  std::unordered_map<std::string, std::size_t> places_;
};

}  // namespace

InputSurvey survey_input(Input& input, const TimeFormatsFor& time_formats_for, Job& job) {
  job.progress.begin("surveying", input.total_bytes());
  Surveyor all(time_formats_for);
  std::mutex mutex;
  parallel_for(job.resources.threads, [&](std::size_t) {
    Surveyor surveyor(time_formats_for);
    while (const std::unique_ptr<Morsel> morsel = input.next_morsel()) surveyor.read(*morsel, job);
    const std::scoped_lock lock(mutex);
    all.merge(surveyor.found);
  });
  std::ranges::sort(all.found.columns, {}, &ColumnSurvey::first_seen);
  return std::move(all.found);
}

}  // namespace ovate
