#include "ingest/segment_output.h"

#include <future>
#include <mutex>

#include "ingest/run_bytes.h"

namespace ovate {
namespace {

using Medium = TuningConfig::WriteOutMedium;

/// Holds a segment's bytes back until it is whole, unless the medium is Direct.
class HeldUpload : public SegmentUpload {
 public:
  HeldUpload(std::unique_ptr<SegmentUpload> upload, const TuningConfig& tuning, Job& job)
      : upload_(std::move(upload)), tuning_(tuning), job_(job) {
    if (tuning.write_out_medium == Medium::TemporaryFiles) file_ = std::make_shared<SpillFile>(job.resources.temp_dir);
  }

  void append(const std::string& file_name, std::span<const char> bytes) override {
    if (tuning_.write_out_medium == Medium::Direct) return upload_->append(file_name, bytes);
    const std::scoped_lock lock(mutex_);
    held_.emplace_back(file_name, RunBytes(Buffer<char>(bytes)));
    if (file_) held_.back().second.spill(file_, Compression::None);
  }

  SegmentRecord finish() override {
    SegmentRecord record;
    within_push_timeout(tuning_, job_, [&] {
      for (const auto& [file_name, bytes] : held_) {
        Arena scratch;
        upload_->append(file_name, {bytes.read(0, bytes.size(), scratch), bytes.size()});
      }
      record = upload_->finish();
    });
    return record;
  }

 private:
  std::unique_ptr<SegmentUpload> upload_;
  const TuningConfig& tuning_;
  Job& job_;
  std::shared_ptr<SpillFile> file_;
  std::mutex mutex_;
  std::vector<std::pair<std::string, RunBytes>> held_;
};

}  // namespace

std::unique_ptr<SegmentUpload> begin_segment(SegmentSink& sink, Interval chunk, const TuningConfig& tuning, Job& job) {
  return std::make_unique<HeldUpload>(sink.begin(chunk), tuning, job);
}

void within_push_timeout(const TuningConfig& tuning, Job& job, const std::function<void()>& push) {
  constexpr std::int64_t kAsGoodAsNever = 1'000'000'000'000;
  if (tuning.push_timeout_millis <= 0 || tuning.push_timeout_millis > kAsGoodAsNever) return push();
  std::future<void> pushed = std::async(std::launch::async, push);
  if (pushed.wait_for(std::chrono::milliseconds(tuning.push_timeout_millis)) == std::future_status::ready)
    return pushed.get();
  job.cancel("pushing a segment took longer than pushTimeout");
  fail("pushing a segment took longer than the pushTimeout of {} ms", tuning.push_timeout_millis);
}

}  // namespace ovate
