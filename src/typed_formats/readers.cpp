#include "typed_formats/readers.h"

namespace ovate {

std::unique_ptr<TableFile> open_typed_file(std::shared_ptr<const ReadableFile> file, const InputFormat& format,
                                           const Job& job) {
  switch (format.kind) {
    case InputFormat::Kind::Parquet:
      return open_parquet(std::move(file), job);
    case InputFormat::Kind::Orc:
      return open_orc(std::move(file));
    case InputFormat::Kind::Avro:
      return open_avro(file, format);
    default:
      return open_arrow_ipc(std::move(file));
  }
}

}  // namespace ovate
