// Comparisons, three-valued logic, conditionals and casts.

#include <array>
#include <functional>

#include "base/strings.h"
#include "column/sort.h"
#include "expression/functions/numeric_loops.h"

namespace ovate {
namespace {

using Kind = ColumnType::Kind;

template <class Relation>
struct Compare {
  static bool apply(std::int64_t x, std::int64_t y) { return Relation()(x, y); }
  /// Druid orders doubles as Double.compare does, but tests their equality with ==.
  static bool apply(double x, double y) {
    return Relation()(0, 1) == Relation()(1, 0) ? Relation()(x, y) : Relation()(ordered_bits(x), ordered_bits(y));
  }
};

template <class Relation>
Value compare(const Value& left, const Value& right) {
  if (left.is_array() && right.is_array()) {
    const Kind type = wider_type(type_of(left).value_or(Kind::LongArray), type_of(right).value_or(Kind::LongArray));
    return Relation()(compare_values(cast_value(left, type), cast_value(right, type)), 0) ? 1 : 0;
  }
  if (left.is_string() && right.is_string()) return Relation()(compare_values(left, right), 0) ? 1 : 0;
  return apply_to_numbers<Compare<Relation>>(left, right);
}

template <class Relation>
constexpr Function comparison(std::string_view symbol) {
  return {symbol,
          2,
          2,
          Gives::Long,
          [](const Arguments& arguments) { return compare<Relation>(arguments[0], arguments[1]); },
          binary_columns<Compare<Relation>>};
}

bool are_not_distinct(const Arguments& arguments) {
  if (arguments[0].is_null() || arguments[1].is_null()) return arguments[0].is_null() && arguments[1].is_null();
  return is_true(values_equal(arguments[0], arguments[1]));
}

/// What a value counts as in logic. Ordered so that "and" is the least and "or" the greatest.
enum State : std::uint8_t { kFalse, kNull, kTrue };

State state_of(const Value& value) { return value.is_null() ? kNull : is_true(value) ? kTrue : kFalse; }

Buffer<State> states_of(const Column& column) {
  Buffer<State> states(row_count(column));
  const auto fill = [&](const auto& state_at) {
    for (std::size_t row = 0; row < states.size(); ++row) states[row] = state_at(row);
  };
  std::visit(
      Overloaded{[&](const NullColumn&) { std::ranges::fill(states, kNull); },
                 [&](const ValueColumn& mixed) { std::ranges::transform(mixed.values, states.begin(), state_of); },
                 [&](const StringColumn& strings) {
                   fill([&](std::size_t row) {
                     const std::string_view entry = strings.text(row);
                     return is_null(entry) ? kNull : equal_ignoring_case(entry, "true") ? kTrue : kFalse;
                   });
                 },
                 [&](const auto& numbers) {
                   fill([&](std::size_t row) { return State(2 * (numbers.values[row] > 0) + numbers.is_null(row)); });
                 }},
      column);
  return states;
}

Value value_of(State state) { return state == kNull ? Value() : Value(state / 2); }

ColumnPtr column_of_states(const Buffer<State>& states) {
  LongColumn flags{Buffer<std::int64_t>(states.size())};
  std::ranges::transform(states, flags.values.begin(), [](State state) { return state / 2; });
  if (std::ranges::find(states, kNull) != states.end()) {
    flags.nulls.resize(states.size());
    std::ranges::transform(states, flags.nulls.begin(), [](State state) { return state == kNull; });
  }
  return share(std::move(flags));
}

/// A function of one value's state, given by its results for false, null and true.
template <State... kResults>
constexpr Function test(std::string_view name) {
  static_assert(sizeof...(kResults) == 3);
  constexpr auto kResult = [](State state) { return std::array{kResults...}[state]; };
  using Result = decltype(kResult);
  return {name,
          1,
          1,
          Gives::Long,
          [](const Arguments& arguments) { return value_of(Result()(state_of(arguments[0]))); },
          [](const ColumnArguments& input) {
            Buffer<State> states = states_of(*input.columns[0]);
            std::ranges::transform(states, states.begin(), Result());
            return column_of_states(states);
          }};
}

/// `kDecisive` settles the result on whichever side it stands.
template <State kDecisive>
State connect(State left, State right) {
  return kDecisive == kTrue ? std::max(left, right) : std::min(left, right);
}

template <State kDecisive>
constexpr Function connective(std::string_view symbol) {
  return {symbol,
          2,
          2,
          Gives::Long,
          [](const Arguments& arguments) {
            const State left = state_of(arguments[0]);
            return value_of(left == kDecisive ? left : connect<kDecisive>(left, state_of(arguments[1])));
          },
          [](const ColumnArguments& input) {
            Buffer<State> states = states_of(*input.columns[0]);
            std::ranges::transform(states, states_of(*input.columns[1]), states.begin(), connect<kDecisive>);
            return column_of_states(states);
          }};
}

template <class T>
Column choose_numbers(std::span<const ColumnPtr> branches, const Buffer<std::uint32_t>& choices, Kind type) {
  std::vector<ColumnPtr> typed;
  for (const ColumnPtr& branch : branches) typed.push_back(cast_column(branch, {type}));
  NumberColumn<T> chosen{Buffer<T>(choices.size())};
  for (std::size_t row = 0; row < choices.size(); ++row) {
    const auto& numbers = *std::get_if<NumberColumn<T>>(typed[choices[row]].get());
    chosen.values[row] = numbers.values[row];
    if (numbers.is_null(row)) chosen.set_null(row);
  }
  return chosen;
}

Column choose_strings(std::span<const ColumnPtr> branches, const Buffer<std::uint32_t>& choices) {
  auto table = std::make_shared<StringTable>();
  auto typed = std::make_shared<std::vector<ColumnPtr>>();
  // A small table is copied whole, so that where its values repeat, so do their ids.
  std::vector<std::optional<std::uint32_t>> first_ids;
  for (const ColumnPtr& branch : branches) {
    const auto& entries =
        std::get<StringColumn>(*typed->emplace_back(cast_column(branch, {Kind::String}))).table->entries;
    first_ids.emplace_back();
    if (2 * entries.size() > choices.size()) continue;
    first_ids.back() = static_cast<std::uint32_t>(table->entries.size());
    table->entries.append(entries);
  }
  Buffer<std::uint32_t> ids(choices.size());
  for (std::size_t row = 0; row < choices.size(); ++row) {
    const auto& strings = *std::get_if<StringColumn>((*typed)[choices[row]].get());
    if (const auto first_id = first_ids[choices[row]]) {
      ids[row] = *first_id + strings.ids[row];
    } else {
      ids[row] = static_cast<std::uint32_t>(table->entries.size());
      table->entries.push_back(strings.text(row));
    }
  }
  table->owner = std::move(typed);
  return StringColumn{std::move(table), std::move(ids)};
}

template <class T>
bool are_all(std::span<const ColumnPtr> branches) {
  return std::ranges::all_of(branches, [](const ColumnPtr& branch) {
    return std::holds_alternative<T>(*branch) || std::holds_alternative<NullColumn>(*branch);
  });
}

/// Each row from the first branch for which `takes` the state of its condition, or else from the last branch.
ColumnPtr choose(std::span<const ColumnPtr> conditions, bool (*takes)(State), std::span<const ColumnPtr> branches) {
  if (!are_all<LongColumn>(branches) && !are_all<DoubleColumn>(branches) && !are_all<StringColumn>(branches)) {
    return nullptr;
  }
  Buffer<std::uint32_t> choices(row_count(*branches[0]), static_cast<std::uint32_t>(branches.size() - 1));
  const std::array is_taken = {takes(kFalse), takes(kNull), takes(kTrue)};
  for (auto i = static_cast<std::uint32_t>(conditions.size()); i-- > 0;) {
    const Buffer<State> states = states_of(*conditions[i]);
    for (std::size_t row = 0; row < states.size(); ++row) choices[row] = is_taken[states[row]] ? i : choices[row];
  }
  if (are_all<LongColumn>(branches)) return share(choose_numbers<std::int64_t>(branches, choices, Kind::Long));
  if (are_all<DoubleColumn>(branches)) return share(choose_numbers<double>(branches, choices, Kind::Double));
  return share(choose_strings(branches, choices));
}

Value searched_row(const Arguments& arguments) {
  std::size_t i = 0;
  for (; i + 1 < arguments.size(); i += 2) {
    if (is_true(arguments[i])) return arguments[i + 1];
  }
  return arguments[i];
}

ColumnPtr searched_columns(const ColumnArguments& input) {
  std::vector<ColumnPtr> conditions;
  std::vector<ColumnPtr> branches;
  for (std::size_t i = 0; i + 1 < input.columns.size(); i += 2) {
    conditions.push_back(input.columns[i]);
    branches.push_back(input.columns[i + 1]);
  }
  branches.push_back(input.columns.size() % 2 == 1 ? input.columns.back() : share(NullColumn{input.rows}));
  return choose(conditions, [](State state) { return state == kTrue; }, branches);
}

Value simple_case_row(const Arguments& arguments) {
  std::size_t i = 1;
  for (; i + 1 < arguments.size(); i += 2) {
    if (is_true(values_equal(arguments[0], arguments[i]))) return arguments[i + 1];
  }
  return arguments[i];
}

Value coalesce_row(const Arguments& arguments) {
  std::size_t i = 0;
  while (i < arguments.size() && arguments[i].is_null()) ++i;
  return arguments[i];
}

ColumnPtr coalesce_columns(const ColumnArguments& input) {
  return choose(
      input.columns.first(input.columns.size() - 1), [](State state) { return state != kNull; }, input.columns);
}

Prepared prepare_cast(const Arguments& arguments) {
  const Kind type = ColumnType::parse(arguments[1].as_string()).kind;
  return {[type](const Value& value) { return cast_value(value, type); }};
}

ColumnPtr cast_columns(const ColumnArguments& input) {
  const auto* names = std::get_if<StringColumn>(input.columns[1].get());
  if (names == nullptr || names->table->entries.size() != 1 || std::holds_alternative<ValueColumn>(*input.columns[0])) {
    return nullptr;
  }
  for (const ColumnType& type : {ColumnType{Kind::Long}, ColumnType{Kind::Double}, ColumnType{Kind::String}}) {
    if (equal_ignoring_case(names->table->entries[0], type.signature())) return cast_column(input.columns[0], type);
  }
  return nullptr;
}

constexpr Function kFunctions[] = {
    comparison<std::less<>>("<"),
    comparison<std::less_equal<>>("<="),
    comparison<std::greater<>>(">"),
    comparison<std::greater_equal<>>(">="),
    comparison<std::equal_to<>>("=="),
    comparison<std::not_equal_to<>>("!="),
    connective<kFalse>("&&"),
    connective<kTrue>("||"),
    test<kTrue, kNull, kFalse>("!"),
    test<kFalse, kTrue, kFalse>("isnull"),
    test<kTrue, kFalse, kTrue>("notnull"),
    test<kFalse, kFalse, kTrue>("istrue"),
    test<kTrue, kTrue, kFalse>("nottrue"),
    test<kTrue, kFalse, kFalse>("isfalse"),
    test<kFalse, kTrue, kTrue>("notfalse"),
    {"notdistinctfrom", 2, 2, Gives::Long, [](const Arguments& pair) { return Value(are_not_distinct(pair) ? 1 : 0); }},
    {"isdistinctfrom", 2, 2, Gives::Long, [](const Arguments& pair) { return Value(are_not_distinct(pair) ? 0 : 1); }},
    {"if", 3, 3, Gives::SearchedBranch, searched_row, searched_columns},
    {"case_searched", 2, kAnyCount, Gives::SearchedBranch, searched_row, searched_columns},
    {"case_simple", 3, kAnyCount, Gives::SimpleBranch, simple_case_row},
    {"nvl", 2, 2, Gives::Widest, coalesce_row, coalesce_columns},
    {"coalesce", 1, kAnyCount, Gives::Widest, coalesce_row, coalesce_columns},
    {"cast", 2, 2, Gives::Named, nullptr, cast_columns, prepare_cast},
};

}  // namespace

std::span<const Function> logic_functions() { return kFunctions; }

Value values_equal(const Value& left, const Value& right) { return compare<std::equal_to<>>(left, right); }

}  // namespace ovate
