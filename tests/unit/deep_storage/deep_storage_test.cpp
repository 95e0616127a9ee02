#include "deep_storage/deep_storage.h"

#include <fcntl.h>

#include "base/parallel.h"
#include "deep_storage/layout.h"
#include "deep_storage/map_file.h"
#include "deep_storage/segment_cache.h"
#include "deep_storage/zip_archive.h"
#include "error_message.h"
#include "temp_folder.h"

namespace ovate {
namespace {

SegmentRecord push(SegmentSink& sink, Interval chunk, std::string_view bytes = "bytes") {
  const std::unique_ptr<SegmentUpload> upload = sink.begin(chunk);
  upload->append("file", bytes);
  return upload->finish();
}

TEST(DeepStorage, RemovingAnUploadSparesOthersAndWhatIsKept) {
  const TempFolder folder;
  const DeepStorage storage(folder.path);
  const Job job;
  const auto ours = storage.sink("d", "ours", job);
  const auto theirs = storage.sink("d", "theirs", job);
  const std::vector kept = {push(*ours, {0, 1}), push(*theirs, {0, 1})};
  const SegmentRecord stray = push(*ours, {0, 1});
  push(*ours, {1, 2});
  ours->flush();
  theirs->flush();

  storage.remove_upload("d", "ours", job, std::span(kept).first(1));
  for (const SegmentRecord& segment : kept) EXPECT_EQ(list_folder(location_of(segment)).size(), 1);
  EXPECT_TRUE(list_folder(location_of(stray)).empty());
  remove_segment_files(kept, job);
  EXPECT_TRUE(list_folder(folder.path + "/d").empty());
}

TEST(DeepStorage, ManyThreadsPushManySegmentsApart) {
  const TempFolder folder;
  const Job job;
  const auto sink = DeepStorage(folder.path).sink("d", "u", job);
  std::vector<SegmentRecord> segments(40);
  with_threads(4, [&] {
    parallel_for(segments.size(), [&](std::size_t i) { segments[i] = push(*sink, {0, 1}, text("{}", i)); });
  });
  sink->flush();
  for (std::size_t i = 0; i < segments.size(); ++i) {
    EXPECT_EQ(map_file(LocalFile(location_of(segments[i]) + "file", O_RDONLY), "").bytes, text("{}", i));
  }
}

TEST(DeepStorage, RemovesOnlyWhatIsNamedAsASegment) {
  const TempFolder folder;
  const SegmentRecord segment{.load_spec = load_spec_of(folder.path)};
  EXPECT_MENTIONS(error_message([&] { remove_segment_files({&segment, 1}, Job()); }), "will not remove");
}

TEST(Layout, IsDruids) {
  const Interval day = parse_interval("2024-01-01/2024-01-02");
  EXPECT_MENTIONS(UploadLayout("s3://b/p", "d", "u").new_directory(day),
                  "s3://b/p/d/2024-01-01T00:00:00.000Z_2024-01-02T00:00:00.000Z/u/0_");
  EXPECT_MENTIONS(UploadLayout("azure://c", "d", "u").new_directory(day),
                  "azure://c/d/20240101T000000.000Z_20240102T000000.000Z/u/0_");
  for (const std::string location :
       {"/deep/index/", "s3://b/k y/index.zip", "gs://b/k/index.zip", "azure://c/k/index.zip"}) {
    EXPECT_EQ(location_of({.load_spec = load_spec_of(location)}), location);
  }
  EXPECT_THROW(DeepStorage("ftp://host/folder"), BadRequest);
}

TEST(ZipArchive, GivesBackItsFilesUpToALimit) {
  const Job job;
  const std::string& temp_dir = job.resources.temp_dir;
  const std::string large(3 << 20, 'x');
  NamedFiles files;
  files.emplace("empty", LocalFile::temporary(temp_dir));
  files.emplace("large", LocalFile::temporary(temp_dir)).first->second.append(large);
  const LocalFile zip = zip_files(files, job);

  const std::vector<SegmentFile> unzipped = unzip_files(zip, large.size(), temp_dir, job);
  ASSERT_EQ(unzipped.size(), 2);
  EXPECT_TRUE(unzipped[0].name == "empty" && unzipped[0].bytes.empty());
  EXPECT_TRUE(unzipped[1].name == "large" && unzipped[1].bytes == large);
  EXPECT_MENTIONS(error_message([&] { unzip_files(zip, 1000, temp_dir, job); }), "far more");
}

TEST(SegmentCache, NamesAMissingSegment) {
  const TempFolder folder;
  const SegmentRecord segment{.datasource = "d", .version = "v", .load_spec = load_spec_of(folder.path + "/index/")};
  EXPECT_MENTIONS(error_message([&] { SegmentCache().open(segment, Job()); }), segment.id());
}

}  // namespace
}  // namespace ovate
