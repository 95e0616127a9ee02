#pragma once

#include "typed_formats/logical_values.h"

namespace ovate {

std::unique_ptr<TableFile> open_parquet(std::shared_ptr<const ReadableFile> file, const Job& job);
std::unique_ptr<TableFile> open_orc(std::shared_ptr<const ReadableFile> file);
std::unique_ptr<TableFile> open_arrow_ipc(std::shared_ptr<const ReadableFile> file);
std::unique_ptr<TableFile> open_avro(const std::shared_ptr<const ReadableFile>& file, const InputFormat& format);

/// Adds the column's name to an Error from `read`.
template <class Read>
NamedColumn read_column(const ChosenColumn& chosen, const Read& read) {
  try {
    return {chosen.name, share(read())};
  } catch (const Error& error) {
    fail("column \"{}\": {}", chosen.name, error.what());
  }
}

}  // namespace ovate
