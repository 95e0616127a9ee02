#include "input/open_input.h"

#include <algorithm>
#include <atomic>

#include "base/error.h"
#include "input/binary/binary_input.h"
#include "input/flatten/extractor.h"
#include "input/source_files.h"
#include "input/text/text_input.h"

namespace ovate {
namespace {

/// A morsel's position is the number of its part, followed by this many bits of its position within the part.
constexpr int kPartShift = 50;

/// The rows of several inputs, one after another.
class CombinedInput final : public Input {
 public:
  explicit CombinedInput(std::vector<std::unique_ptr<Input>> parts) : parts_(std::move(parts)) {
    if (parts_.size() >> (64 - kPartShift) != 0)
      refuse("a combining source has more than {} delegates", (1 << (64 - kPartShift)) - 1);
    for (const auto& part : parts_) total_bytes_ += part->total_bytes();
  }

  std::unique_ptr<Morsel> next_morsel() override {
    for (std::uint64_t part = first_unfinished_; part < parts_.size(); first_unfinished_ = ++part) {
      if (std::unique_ptr<Morsel> morsel = parts_[part]->next_morsel()) {
        morsel->position |= part << kPartShift;
        return morsel;
      }
    }
    return nullptr;
  }

  std::uint64_t total_bytes() const override { return total_bytes_; }

 private:
  std::vector<std::unique_ptr<Input>> parts_;
  std::atomic<std::uint64_t> first_unfinished_{0};
  std::uint64_t total_bytes_ = 0;
};

/// Adds Druid's system fields, such as __file_uri, to the rows of files.
class SystemFieldsInput final : public Input {
 public:
  SystemFieldsInput(std::unique_ptr<Input> rows, std::vector<SourceFile> files, std::vector<std::string> fields)
      : rows_(std::move(rows)), files_(std::move(files)), fields_(std::move(fields)) {}

  std::unique_ptr<Morsel> next_morsel() override {
    std::unique_ptr<Morsel> rows = rows_->next_morsel();
    if (!rows) return nullptr;
    Batch constants{.rows = 1};
    for (const std::string& field : fields_)
      constants.set(field, share(column_of({files_[rows->file].system_field(field)})));
    return std::make_unique<WithConstants>(std::move(rows), std::move(constants));
  }

  std::uint64_t total_bytes() const override { return rows_->total_bytes(); }

 private:
  class WithConstants final : public Morsel {
   public:
    WithConstants(std::unique_ptr<Morsel> rows, Batch constants)
        : rows_(std::move(rows)), constants_(std::move(constants)) {
      position = rows_->position;
    }

    std::optional<InputBatch> next() override {
      std::optional<InputBatch> batch = rows_->next();
      if (!batch) return batch;
      const Batch repeated = take(constants_, Buffer<std::uint32_t>(batch->rows.rows, 0));
      for (const auto& [name, column] : repeated.columns) batch->rows.set(name, column);
      return batch;
    }

    RowOrigin origin(std::size_t row) override { return rows_->origin(row); }

   private:
    std::unique_ptr<Morsel> rows_;
    Batch constants_;
  };

  std::unique_ptr<Input> rows_;
  std::vector<SourceFile> files_;
  std::vector<std::string> fields_;
};

std::unique_ptr<Input> open_source(const FileSource& source, const InputFormat& format, const FieldSelection& fields,
                                   const SourcePolicy& policy, Job& job) {
  std::vector<SourceFile> files = list_files(source, policy, job);
  // As in Druid, system fields are read by name and never discovered.
  std::vector<std::string> system_fields = source.system_fields;
  std::erase_if(system_fields, [&](const std::string& name) { return std::ranges::count(fields.named, name) == 0; });
  if (system_fields.empty()) return open_files(std::move(files), format, fields, job);
  std::unique_ptr<Input> rows = open_files(files, format, fields, job);
  return std::make_unique<SystemFieldsInput>(std::move(rows), std::move(files), std::move(system_fields));
}

std::unique_ptr<Input> open_inline(const InlineSource& source, const InputFormat& format, const FieldSelection& fields,
                                   Job& job) {
  if (!format.is_text()) refuse("an inline source holds text, so its inputFormat must be json, csv, tsv or regex");
  return open_text({text_in_memory("inline data", source.data)}, format, fields, job);
}

}  // namespace

std::unique_ptr<Input> open_files(std::vector<SourceFile> files, const InputFormat& format,
                                  const FieldSelection& fields, Job& job) {
  if (!format.is_text()) return open_binary(std::move(files), format, fields, job);
  std::vector<TextFile> texts;
  for (SourceFile& file : files) {
    TextFile& text = texts.emplace_back(TextFile{file.name, file.size});
    text.open = [file = std::move(file), &job] { return file.open(job); };
  }
  return open_text(std::move(texts), format, fields, job);
}

std::unique_ptr<Input> open_input(const InputSpec& spec, const FieldSelection& fields, const SourcePolicy& policy,
                                  const SegmentOpener& open_segments, Job& job) {
  for (const FlattenField& field : spec.format.flatten.fields) {
    if (field.kind == FlattenField::Kind::Path && compile_json_path(field.expression).tests_presence) {
      job.note_correction(
          text("the filter in {} tests whether a key has a value, where Druid takes every key to be there",
               field.expression));
    }
  }
  const Overloaded open{[&](const FileSource& source) { return open_source(source, spec.format, fields, policy, job); },
                        [&](const InlineSource& source) { return open_inline(source, spec.format, fields, job); },
                        [&](const DruidSource& source) { return open_segments(source, fields); }};
  std::vector<std::unique_ptr<Input>> parts;
  for (const InputSource& source : spec.sources) parts.push_back(std::visit(open, source));
  return parts.size() == 1 ? std::move(parts[0]) : std::make_unique<CombinedInput>(std::move(parts));
}

}  // namespace ovate
