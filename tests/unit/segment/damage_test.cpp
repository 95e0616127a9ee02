#include <gtest/gtest.h>

#include "error_message.h"
#include "segment/samples.h"

namespace ovate {
namespace {

std::string read_everything(const MemoryFiles& files) {
  return error_message([&] {
    const SegmentReader segment = files.open();
    segment.describe();
    for (const auto& info : segment.columns()) {
      RowSet nulls(segment.rows());
      segment.find(info.name)->add_null_rows(nulls);
      array_of_rows(segment.find(info.name)->read(segment.rows() / 2, segment.rows()));
    }
    segment.verify();
  });
}

void damage(std::string& bytes, Random& random) {
  const std::size_t at = random() % bytes.size();
  switch (random() % 4) {
    case 0:
      bytes[at] = static_cast<char>(bytes[at] ^ 1 << random() % 8);
      break;
    case 1:
      bytes[at] = static_cast<char>(random());
      break;
    default:
      std::fill_n(bytes.begin() + at, std::min<std::size_t>(1 + random() % 8, bytes.size() - at),
                  "\0\x7F\xFF"[random() % 3]);
  }
}

// The format has no checksums, so some damage just changes values.
TEST(DamagedSegment, IsReadOrRefusedByName) {
  Random random(4);
  std::size_t refused = 0;
  for (const IndexSpec& spec : varied_specs()) {
    for (const SampleColumn& column : random_columns(random, 12)) {
      const MemoryFiles whole = write_segment({column}, spec);
      for (int i = 0; i < 120; ++i) {
        MemoryFiles files = whole;
        damage(files.files[i % 12 == 0 ? "meta.smoosh" : "00000.smoosh"], random);
        const std::string message = read_everything(files);
        if (message == "(no error)") continue;
        ++refused;
        ASSERT_TRUE(message.starts_with("segment sample")) << message;
      }
    }
  }
  EXPECT_GT(refused, 5000U);
}

TEST(DamagedSegment, TheMessageNamesTheColumnOrTheFile) {
  const MemoryFiles whole = write_segment({column_of_json("city", "STRING", R"(["Oslo", "Rome"])")});
  const auto after = [&](const std::function<void(std::map<std::string, std::string>&)>& change) {
    MemoryFiles files = whole;
    change(files.files);
    return read_everything(files);
  };
  const std::size_t oslo = whole.files.at("00000.smoosh").find("Oslo");
  EXPECT_EQ(after([&](auto& files) { files["00000.smoosh"][oslo] = '\xC0'; }),
            "segment sample, column \"city\": damaged: text is not UTF-8");
  EXPECT_MENTIONS(after([&](auto& files) { files["00000.smoosh"][oslo] = 'Z'; }), "a dictionary is out of order");
  EXPECT_MENTIONS(after([](auto& files) { files["00000.smoosh"].pop_back(); }), "00000.smoosh ends before");
  EXPECT_MENTIONS(after([](auto& files) { files.erase("meta.smoosh"); }), "the file meta.smoosh is missing");
  EXPECT_MENTIONS(after([](auto& files) { files["version.bin"][3] = 8; }), "version 8");
}

}  // namespace
}  // namespace ovate
