#include "input/read_text.h"

#include <map>
#include <mutex>

#include "base/json.h"
#include "base/parallel.h"
#include "error_message.h"

namespace ovate {
namespace {

void read_morsel(Morsel& morsel, ReadRows& read) {
  while (const std::optional<InputBatch> batch = morsel.next()) {
    read.bytes += batch->bytes;
    read.unparseable.insert(read.unparseable.end(), batch->unparseable.begin(), batch->unparseable.end());
    for (std::size_t row = 0; row < batch->rows.rows; ++row) {
      Value::Object members;
      for (const auto& [name, column] : batch->rows.columns) {
        if (Value value = value_at(*column, row); !value.is_null()) members.emplace_back(name, std::move(value));
      }
      read.rows.emplace_back(std::move(members));
      read.origins.push_back(morsel.origin(row));
    }
  }
}

}  // namespace

std::string ReadRows::json() const { return to_json(rows); }

TextReading TextReading::csv() { return {{.kind = InputFormat::Kind::Csv, .find_columns_from_header = true}}; }

TextReading TextReading::tsv(std::string delimiter) {
  return {{.kind = InputFormat::Kind::Tsv, .delimiter = std::move(delimiter), .find_columns_from_header = true}};
}

ReadRows TextReading::of(const std::string& bytes, const std::string& name) const {
  return of({text_in_memory(name, bytes)});
}

ReadRows TextReading::of(std::vector<TextFile> files) const {
  Job job;
  const std::unique_ptr<Input> input = open_text(std::move(files), format, fields, job, limits);
  std::mutex mutex;
  std::map<std::uint64_t, ReadRows> morsels;
  const auto read_morsels = [&](std::size_t) {
    while (const std::unique_ptr<Morsel> morsel = input->next_morsel()) {
      ReadRows read;
      read_morsel(*morsel, read);
      const std::scoped_lock lock(mutex);
      EXPECT_TRUE(morsels.emplace(morsel->position, std::move(read)).second);
    }
  };
  with_threads(threads, [&] { parallel_for(threads, read_morsels); });

  ReadRows all{.corrections = job.corrections()};
  for (const auto& [position, read] : morsels) {
    all.rows.insert(all.rows.end(), read.rows.begin(), read.rows.end());
    all.origins.insert(all.origins.end(), read.origins.begin(), read.origins.end());
    all.unparseable.insert(all.unparseable.end(), read.unparseable.begin(), read.unparseable.end());
    all.bytes += read.bytes;
  }
  EXPECT_EQ(all.bytes, input->total_bytes());
  return all;
}

std::string TextReading::failure(const std::string& bytes) const {
  return error_message([&] { of(bytes); });
}

}  // namespace ovate
