#include "column/convert.h"

#include <fast_float/fast_float.h>

#include <bit>
#include <cmath>
#include <cstring>

#include "base/error.h"
#include "base/strings.h"

namespace ovate {
namespace {

/// How reading one value ended. The order matters: a number, then null, then what is reported.
enum class Outcome : std::uint8_t { Number, Grouped, Null, Marker, NotNumber, Comma, Fraction, TooLarge };

template <class T>
struct Reading {
  T number{};
  Outcome outcome = Outcome::Number;
};

/// Eight bytes, with each digit turned into its value.
std::uint64_t load_digits(const char* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word ^ 0x3030303030303030;
}

std::size_t count_leading_digits(std::uint64_t word) {
  return static_cast<std::size_t>(std::countr_zero(((word + 0x7676767676767676) | word) & 0x8080808080808080)) / 8;
}

/// The first one to eight digits as a number, without a branch on their count.
std::int64_t value_of_digits(std::uint64_t word, std::size_t count) {
  word = ((word << (64 - 8 * count)) * 2561 >> 8) & 0x00FF00FF00FF00FF;
  word = (word * 6553601 >> 16) & 0x0000FFFF0000FFFF;
  return static_cast<std::int64_t>(word * 42949672960001 >> 32);
}

/// Reads an optional minus sign, up to eight digits and, unless into a long, up to eight decimals. Needs padding.
template <class T>
[[gnu::always_inline]] inline bool read_short_number(std::string_view padded, T& number) {
  if (padded.empty()) return false;
  const bool negative = padded[0] == '-';
  const char* digits = padded.data() + negative;
  const std::size_t size = padded.size() - negative;
  const auto sign = static_cast<T>(1 - 2 * negative);
  const std::uint64_t word = load_digits(digits);
  const std::size_t whole = count_leading_digits(word);
  if (size - 1 < whole) {
    number = static_cast<T>(value_of_digits(word, size)) * sign;
    return true;
  }
  if constexpr (std::is_floating_point_v<T>) {
    static constexpr std::int64_t kUnits[] = {1, 10, 100, 1000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000};
    const std::size_t decimals = size - whole - 1;
    if (whole == 0 || size == 0 || digits[whole] != '.') return false;
    const std::uint64_t fraction = load_digits(digits + whole + 1);
    if (decimals - 1 >= count_leading_digits(fraction)) return false;
    const std::int64_t scaled = value_of_digits(word, whole) * kUnits[decimals] + value_of_digits(fraction, decimals);
    // Where both operands are exact, their quotient is correctly rounded.
    number = static_cast<T>(scaled) / static_cast<T>(kUnits[decimals]) * sign;
    return scaled >> std::numeric_limits<T>::digits == 0;
  }
  return false;
}

/// The whole text as a finite number in the plainest syntax.
template <class T>
bool read_plain(std::string_view text, T& number) {
  const auto [end, error] = fast_float::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() && std::isfinite(number);
}

template <class T, class From>
Reading<T> narrow(From number) {
  if constexpr (std::is_integral_v<T> && std::is_floating_point_v<From>) {
    if (std::isnan(number)) return {0, Outcome::NotNumber};
    if (number < -0x1p63 || number >= 0x1p63) return {0, Outcome::TooLarge};
  } else if constexpr (std::is_same_v<T, float> && std::is_same_v<From, double>) {
    if (std::isinf(static_cast<float>(number)) && !std::isinf(number)) return {0, Outcome::TooLarge};
  }
  return {static_cast<T>(number)};
}

/// The text without its commas, if each stands between groups of three digits.
std::optional<std::string> ungroup(std::string_view text) {
  const std::size_t start = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  const std::size_t end = std::min(text.find_first_not_of("0123456789,", start), text.size());
  const auto groups = split(text.substr(start, end - start), ',');
  if (groups.size() < 2 || groups[0].empty() || groups[0].size() > 3 || groups[0][0] == '0') return std::nullopt;
  if (!std::all_of(groups.begin() + 1, groups.end(), [](auto group) { return group.size() == 3; })) return std::nullopt;
  if (text.find(',', end) != std::string_view::npos) return std::nullopt;
  std::string plain(text);
  std::erase(plain, ',');
  return plain;
}

template <class T>
Reading<T> read_ungrouped(std::string_view text, NumberUse use) {
  if constexpr (std::is_integral_v<T>) {
    if (const auto whole = parse_exact_long(text)) return {*whole};
  }
  const auto number = parse_double(text);
  if (!number) return {0, Outcome::NotNumber};
  if (std::isinf(*number) && !text.ends_with("Infinity")) return {0, Outcome::TooLarge};
  const Reading<T> reading = narrow<T>(*number);
  if (!std::is_integral_v<T> || reading.outcome != Outcome::Number) return reading;
  if (*number == -0x1p63) return {0, Outcome::TooLarge};
  return use == NumberUse::Dimension ? Reading<T>{0, Outcome::Fraction} : reading;
}

template <class T>
[[gnu::noinline]] Reading<T> read_unusual_text(std::string_view text, NumberUse use) {
  if (use == NumberUse::Metric) text = trim(text);
  if (is_null_marker(text)) return {0, Outcome::Marker};
  if (text.find(',') == std::string_view::npos) return read_ungrouped<T>(text, use);
  const auto plain = ungroup(text);
  if (!plain) return {0, text.find_first_not_of("+-0123456789., ") == text.npos ? Outcome::Comma : Outcome::NotNumber};
  Reading<T> reading = read_ungrouped<T>(*plain, use);
  if (reading.outcome == Outcome::Number && use == NumberUse::Dimension) reading.outcome = Outcome::Grouped;
  return reading;
}

template <class T>
Reading<T> read_text(std::string_view text, NumberUse use) {
  if (is_null(text)) return {0, Outcome::Null};
  if (T number{}; read_plain(text, number)) return {number};
  return read_unusual_text<T>(text, use);
}

template <class T>
Reading<T> read_value(const Value& value, NumberUse use) {
  if (value.is_null()) return {0, Outcome::Null};
  if (value.is_long()) return narrow<T>(value.as_long());
  if (value.is_double()) return narrow<T>(value.as_double());
  if (value.is_string()) return read_text<T>(value.as_string(), use);
  if (value.is_bool() && std::is_integral_v<T> && use == NumberUse::Dimension) return {T(value.as_bool())};
  return {0, Outcome::NotNumber};
}

/// Makes one field into numbers.
template <class T>
class Converter {
 public:
  Converter(const Column& field, std::string_view name, NumberUse use, ConversionReport& report)
      : field_(field), name_(name), use_(use), report_(report), rows_(row_count(field)), result_{Buffer<T>(rows_)} {}

  NumberColumn<T> convert() && {
    std::visit([&](const auto& column) { read(column); }, field_);
    return std::move(result_);
  }

 private:
  void read(const NullColumn& /*nulls*/) { result_ = {Buffer<T>(rows_, 0), Buffer<std::uint8_t>(rows_, 1)}; }

  void read(const BoolColumn& /*flags*/) { read_each_value(); }

  void read(const ValueColumn& mixed) {
    for (std::size_t row = 0; row < rows_; ++row) store(row, read_value<T>(mixed.values[row], use_));
  }

  template <class From>
  void read(const NumberColumn<From>& numbers) {
    result_.nulls = numbers.nulls;
    for (std::size_t row = 0; row < rows_; ++row) store(row, narrow<T>(numbers.values[row]));
  }

  void read(const StringColumn& strings) {
    if (strings.is_multi_value()) return read_each_value();
    const StringTable& table = *strings.table;
    if (2 * table.entries.size() < rows_) return read_by_entry(strings);
    const std::string_view* entries = table.entries.data();
    const std::uint32_t* ids = strings.ids.data();
    T* numbers = result_.values.data();
    const bool padded = table.padded;
    for (std::size_t row = 0, rows = rows_; row < rows; ++row) {
      if (!padded || !read_short_number(entries[ids[row]], numbers[row])) store(row, read_entry(table, ids[row]));
    }
  }

  void read_by_entry(const StringColumn& strings) {
    Buffer<Reading<T>> readings(strings.table->entries.size());
    for (std::size_t id = 0; id < readings.size(); ++id) readings[id] = read_entry(*strings.table, id);
    for (std::size_t row = 0; row < rows_; ++row) store(row, readings[strings.ids[row]]);
  }

  Reading<T> read_entry(const StringTable& table, std::size_t id) const {
    const std::string_view entry = table.entries[id];
    return table.untyped && entry.empty() && !is_null(entry) ? Reading<T>{0, Outcome::Marker}
                                                             : read_text<T>(entry, use_);
  }

  void read_each_value() {
    for (std::size_t row = 0; row < rows_; ++row) store(row, read_value<T>(value_at(field_, row), use_));
  }

  void store(std::size_t row, Reading<T> reading) {
    result_.values[row] = reading.number;
    if (reading.outcome == Outcome::Number) [[likely]]
      return;
    if (reading.outcome >= Outcome::Null) result_.set_null(row);
    if (reading.outcome != Outcome::Null) report(row, reading.outcome);
  }

  [[gnu::noinline]] void report(std::size_t row, Outcome outcome) {
    if (outcome >= Outcome::NotNumber) {
      report_.bad_values.push_back(
          {static_cast<std::uint32_t>(row), std::string(name_), value_at(field_, row), reason(outcome)});
    } else if (outcome == Outcome::Marker && !std::exchange(saw_marker_, true)) {
      note("a marker such as NA, or empty text, is read as null, where Druid counts a parse error");
    } else if (outcome == Outcome::Grouped && !std::exchange(saw_groups_, true)) {
      note("commas between groups of three digits are read as thousands separators, where Druid stores null");
    }
  }

  void note(std::string_view correction) {
    std::string line = text("In the column {}, {}.", quoted_excerpt(name_), correction);
    if (std::ranges::count(report_.corrections, line) == 0) report_.corrections.push_back(std::move(line));
  }

  static std::string reason(Outcome outcome) {
    switch (outcome) {
      case Outcome::Comma:
        return "is not a number: a comma may only separate groups of three digits, and decimals take a point";
      case Outcome::Fraction:
        return "is not a whole number";
      case Outcome::TooLarge:
        return text("is too large for a {}", std::is_integral_v<T> ? "long" : sizeof(T) == 4 ? "float" : "double");
      default:
        return "is not a number";
    }
  }

  const Column& field_;
  std::string_view name_;
  NumberUse use_;
  ConversionReport& report_;
  std::size_t rows_;
  NumberColumn<T> result_;
  bool saw_marker_ = false;
  bool saw_groups_ = false;
};

}  // namespace

template <class T>
ColumnPtr to_numbers(const ColumnPtr& field, std::string_view name, NumberUse use, ConversionReport& report) {
  if (std::holds_alternative<NumberColumn<T>>(*field)) return field;
  return share(Converter<T>(*field, name, use, report).convert());
}

template ColumnPtr to_numbers<std::int64_t>(const ColumnPtr&, std::string_view, NumberUse, ConversionReport&);
template ColumnPtr to_numbers<float>(const ColumnPtr&, std::string_view, NumberUse, ConversionReport&);
template ColumnPtr to_numbers<double>(const ColumnPtr&, std::string_view, NumberUse, ConversionReport&);

}  // namespace ovate
