#include "task/load/time_choice.h"

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "input/column_names.h"

namespace ovate {
namespace {

std::string listed(std::vector<std::string> names) {
  constexpr std::size_t kMaxShown = 20;
  const bool is_cut = names.size() > kMaxShown;
  names.resize(std::min(names.size(), kMaxShown));
  for (std::string& name : names) name = quoted_excerpt(name);
  return join(names, ", ") + (is_cut ? " and more" : "");
}

std::vector<std::string> column_names(const InputSurvey& survey) {
  std::vector<std::string> names;
  for (const ColumnSurvey& column : survey.columns) names.push_back(column.name);
  return names;
}

/// A column with gaps, such as deleted_at, is no rival of one without.
std::string find_time_column(const InputSurvey& survey) {
  std::vector<std::string> fullest;
  std::uint64_t most = 1;
  for (const ColumnSurvey& column : survey.columns) {
    const std::vector<TimeFormatSurvey::Fit> fits = column.times.best_fits();
    if (fits.empty()) continue;
    if (column.name == kTimeColumn) return column.name;
    // A few bad values do not rule a column out, so a rival must lack more than a tenth.
    if (fits[0].values * 9 > most * 10) fullest.clear();
    if (fits[0].values * 10 >= most * 9) fullest.push_back(column.name);
    most = std::max(most, fits[0].values);
  }
  if (fullest.empty()) {
    refuse(
        "none of the columns {} holds times in a known format. Pass --time-column, with --time-format if need be, or "
        "--no-time-column",
        listed(column_names(survey)));
  }
  if (fullest.size() > 1) refuse("several columns hold times: {}. Choose one with --time-column", listed(fullest));
  return fullest[0];
}

}  // namespace

std::string resolve_time_column(const std::string& wanted, const std::vector<std::string>& columns) {
  if (std::ranges::count(columns, wanted) > 0) return wanted;
  const auto is_alike = [&](const std::string& name) { return loosely(name) == loosely(wanted); };
  if (std::ranges::count_if(columns, is_alike) != 1) {
    refuse("the time column {} is not among the columns {}", quoted_excerpt(wanted), listed(columns));
  }
  return *std::ranges::find_if(columns, is_alike);
}

TimeChoice choose_time(const InputSurvey& survey, const LoadOptions& options) {
  const std::string name =
      options.time_column ? resolve_time_column(*options.time_column, column_names(survey)) : find_time_column(survey);
  const ColumnSurvey& column = *std::ranges::find(survey.columns, name, &ColumnSurvey::name);
  const std::vector<TimeFormatSurvey::Fit> fits = column.times.best_fits();
  if (fits.empty() && options.time_format) return {name, *options.time_format};
  if (fits.empty()) {
    if (column.example.empty()) refuse("the time column {} holds no times", quoted_excerpt(name));
    refuse(
        "no known format fits the times in {}, such as {}. Pass a Joda pattern, or posix or millis, with --time-format",
        quoted_excerpt(name), column.example);
  }
  if (fits.size() > 1) {
    std::vector<std::string> formats;
    for (const auto& fit : fits) formats.push_back(fit.parser.format());
    refuse("the times in {}, such as {}, fit more than one format: {}. Choose one with --time-format",
           quoted_excerpt(name), column.example, listed(formats));
  }
  // Druid's posix drops the fraction of a JSON number, and its ruby keeps it.
  const bool has_fractions =
      (column.kinds & ColumnSurvey::bit(Value::Kind::Double)) != 0 || (column.spellings & kDecimal) != 0;
  const bool needs_ruby = fits[0].parser.format() == "posix" && has_fractions && !options.time_format;
  return {name, needs_ruby ? "ruby" : fits[0].parser.format(), fits[0].span};
}

}  // namespace ovate
