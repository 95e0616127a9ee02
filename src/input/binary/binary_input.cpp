#include "input/binary/binary_input.h"

#include <simdutf.h>

#include <algorithm>
#include <mutex>
#include <unordered_set>

#include "base/json.h"
#include "base/on_demand.h"
#include "base/strings.h"
#include "input/binary/binary_kind.h"
#include "input/binary/table_file.h"
#include "input/column_names.h"
#include "input/flattener.h"
#include "storage/memory_file.h"

namespace ovate {
namespace {

using Format = InputFormat::Kind;

/// A smaller file is one morsel, and is opened by the thread that reads it. Larger ones are cut by their parts.
constexpr std::uint64_t kSmallFileBytes = std::uint64_t{2} << 20;
constexpr std::uint64_t kMinMorselRows = 4 * kBinaryBatchRows;

/// Puts the file's name before whatever `work` throws. Libraries pass a cancellation on as some other error.
template <class Work>
auto reading(const std::string& file, Format kind, const Job& job, const Work& work) {
  try {
    return work();
  } catch (const BadRequest&) {
    throw;
  } catch (const std::exception& error) {
    job.check_cancelled();
    if (const std::size_t named = std::string_view(error.what()).find("cannot read " + file);
        named != std::string::npos) {
      throw Error(error.what() + named);
    }
    fail("cannot read {} as {}: {}", file, format_name(kind), message_of(error));
  }
}

std::unique_ptr<TableFile> open_file(const SourceFile& source, const InputFormat& format, const Job& job) {
  std::shared_ptr<const ReadableFile> file = source.open(job);
  // One request for a small remote file, in place of one for its footer and each column.
  if (file->is_remote() && file->size() <= kSmallFileBytes) {
    file = std::make_shared<MemoryFile>(std::make_shared<const Buffer<char>>(file->read_all()));
  }
  return OVATE_ON_DEMAND(typed_formats, open_typed_file)(std::move(file), format, job);
}

std::vector<ChosenColumn> choose_columns(const std::vector<DeclaredColumn>& columns, const FieldSelection& fields,
                                         bool binary_as_string, Job& job) {
  const std::unordered_set<std::string_view> named(fields.named.begin(), fields.named.end());
  const std::unordered_set<std::string_view> textual(fields.textual.begin(), fields.textual.end());
  const std::unordered_set<std::string_view> excluded(fields.excluded.begin(), fields.excluded.end());
  std::vector<std::string> names;
  for (const DeclaredColumn& column : columns) names.push_back(column.name);
  respell(names, fields, "", job);
  std::unordered_set<std::string_view> seen;
  std::vector<ChosenColumn> chosen;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const std::string& name = names[index];
    const bool is_discoverable = fields.discover_nested || columns[index].type.kind != ColumnType::Kind::Json;
    if (!named.contains(name) && !(fields.discover && is_discoverable && !excluded.contains(name))) continue;
    if (!simdutf::validate_utf8(name)) fail("the column name {} is not UTF-8", quoted_excerpt(name));
    if (!seen.insert(name).second) fail("it has two columns named {}", quoted_excerpt(name));
    const bool as_text = named.contains(name) ? textual.contains(name) : !fields.discover_nested;
    chosen.push_back({index, name, {.as_text = as_text, .binary_as_string = binary_as_string}});
    if (const std::string_view correction = columns[index].correction; !correction.empty()) {
      job.note_correction(text("In the column {}, {}.", quoted_excerpt(name), correction));
    }
  }
  return chosen;
}

/// What all morsels of an input share.
struct Plan {
  InputFormat format;
  FieldSelection fields;
  FieldSelection root_fields = Flattener(format.flatten, fields).root_fields();
  Job& job;

  std::shared_ptr<TableFile> prepare(std::unique_ptr<TableFile> table) const {
    table->choose(choose_columns(table->columns(), root_fields, format.binary_as_string, job));
    return table;
  }
};

/// Consecutive parts of one file.
struct Stretch {
  SourceFile file;
  /// If null, the stretch is the whole file, not yet opened.
  std::shared_ptr<TableFile> table;
  std::vector<std::unique_ptr<TablePart>> parts;
  std::uint64_t rows_before = 0;
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;

  /// Takes parts until there are `enough` rows. Returns whether the file has ended.
  bool fill(std::uint64_t enough) {
    while (rows < enough) {
      std::unique_ptr<TablePart> part = table->next_part();
      if (!part) return true;
      rows += part->rows;
      bytes += part->bytes;
      parts.push_back(std::move(part));
      if (bytes >= kSmallFileBytes) break;
    }
    return false;
  }
};

class BinaryMorsel : public Morsel {
 public:
  BinaryMorsel(std::shared_ptr<const Plan> plan, Stretch stretch)
      : plan_(std::move(plan)), stretch_(std::move(stretch)), flattener_(plan_->format.flatten, plan_->fields) {}

  std::optional<InputBatch> next() override {
    std::optional<Batch> roots = reading(stretch_.file.name, plan_->format.kind, plan_->job, [&] { return read(); });
    if (!roots && bytes_reported_ == stretch_.bytes) return std::nullopt;
    roots_ = std::move(roots).value_or(Batch{});
    rows_read_ += roots_.rows;
    const double share =
        rows_read_ >= stretch_.rows ? 1 : static_cast<double>(rows_read_) / static_cast<double>(stretch_.rows);
    const auto bytes = static_cast<std::uint64_t>(share * static_cast<double>(stretch_.bytes));
    return InputBatch{.rows = flattener_.apply(roots_), .bytes = bytes - std::exchange(bytes_reported_, bytes)};
  }

  RowOrigin origin(std::size_t row) override {
    Value::Object fields;
    for (const auto& [name, column] : roots_.columns) fields.emplace_back(name, value_at(*column, row));
    return {stretch_.file.name, stretch_.rows_before + rows_read_ - roots_.rows + row + 1, to_json(fields)};
  }

 private:
  std::optional<Batch> read() {
    if (!stretch_.table && stretch_.file.size > 0) {
      stretch_.table = plan_->prepare(open_file(stretch_.file, plan_->format, plan_->job));
      while (!stretch_.fill(-1)) plan_->job.check_cancelled();
      stretch_.bytes = stretch_.file.size;
    }
    for (; part_ < stretch_.parts.size(); stretch_.parts[part_++].reset()) {
      if (std::optional<Batch> batch = stretch_.parts[part_]->next()) return batch;
    }
    if (rows_read_ != stretch_.rows) fail("it declares {} rows where there are {}", stretch_.rows, rows_read_);
    return std::nullopt;
  }

  std::shared_ptr<const Plan> plan_;
  Stretch stretch_;
  Flattener flattener_;
  std::size_t part_ = 0;
  Batch roots_;
  std::uint64_t rows_read_ = 0;
  std::uint64_t bytes_reported_ = 0;
};

class BinaryInput : public Input {
 public:
  /// `first_table`, if given, is the first file.
  BinaryInput(Plan plan, std::vector<SourceFile> files, std::unique_ptr<TableFile> first_table = nullptr)
      : plan_(std::make_shared<const Plan>(std::move(plan))), files_(std::move(files)) {
    for (const SourceFile& file : files_) total_bytes_ += file.size;
    if (first_table) table_ = guarded([&] { return plan_->prepare(std::move(first_table)); });
  }

  std::unique_ptr<Morsel> next_morsel() override {
    std::unique_lock lock(mutex_);
    if (file_ == files_.size()) return nullptr;
    const std::size_t file = file_;
    Stretch stretch = guarded([&] { return next_stretch(); });
    const std::uint64_t position = morsels_++;
    lock.unlock();
    auto morsel = std::make_unique<BinaryMorsel>(plan_, std::move(stretch));
    morsel->position = position;
    morsel->file = file;
    return morsel;
  }

  std::uint64_t total_bytes() const override { return total_bytes_; }

 private:
  /// After a failure, other threads are told of the same one.
  template <class Work>
  std::invoke_result_t<Work> guarded(const Work& work) {
    if (failure_) std::rethrow_exception(failure_);
    try {
      return reading(files_[file_].name, plan_->format.kind, plan_->job, work);
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }

  Stretch next_stretch() {
    const SourceFile& file = files_[file_];
    if (!table_ && file.size <= kSmallFileBytes) return {.file = files_[file_++]};
    if (!table_) table_ = plan_->prepare(open_file(file, plan_->format, plan_->job));
    Stretch stretch{.file = file, .table = table_, .rows_before = rows_given_};
    const bool is_last = stretch.fill(kMinMorselRows);
    if (file.size > 0) stretch.bytes = std::min(is_last ? file.size : stretch.bytes, file.size - bytes_given_);
    rows_given_ += stretch.rows;
    bytes_given_ += stretch.bytes;
    if (is_last) {
      table_.reset();
      rows_given_ = bytes_given_ = 0;
      ++file_;
    }
    return stretch;
  }

  std::shared_ptr<const Plan> plan_;
  std::vector<SourceFile> files_;
  std::uint64_t total_bytes_ = 0;

  std::mutex mutex_;
  std::exception_ptr failure_;
  std::uint64_t morsels_ = 0;
  std::size_t file_ = 0;
  /// These three are about files_[file_].
  std::shared_ptr<TableFile> table_;
  std::uint64_t rows_given_ = 0;
  std::uint64_t bytes_given_ = 0;
};

}  // namespace

std::unique_ptr<Input> open_binary(std::vector<SourceFile> files, const InputFormat& format,
                                   const FieldSelection& fields, Job& job) {
  return std::make_unique<BinaryInput>(Plan{.format = format, .fields = fields, .job = job}, std::move(files));
}

std::unique_ptr<Input> open_table(std::unique_ptr<TableFile> table, std::string name, const FieldSelection& fields,
                                  Job& job) {
  return std::make_unique<BinaryInput>(Plan{.format = {.kind = Format::Arrow}, .fields = fields, .job = job},
                                       std::vector<SourceFile>{{.name = std::move(name)}}, std::move(table));
}

std::vector<DeclaredColumn> declared_columns(const SourceFile& file, InputFormat::Kind kind, const Job& job) {
  if (file.size == 0) return {};
  return reading(file.name, kind, job, [&] { return open_file(file, {.kind = kind}, job)->columns(); });
}

}  // namespace ovate
