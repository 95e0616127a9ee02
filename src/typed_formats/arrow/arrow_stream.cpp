#include "export/arrow_stream.h"

#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "typed_formats/arrow/arrow_status.h"
#include "typed_formats/arrow/to_arrow.h"

namespace ovate {
namespace {

constexpr std::size_t kBatchesAhead = 2;

/// Lets a consumer pull the batches that read_splits pushes.
class SplitsReader : public arrow::RecordBatchReader {
 public:
  SplitsReader(std::vector<OutputField> fields, std::vector<Split> splits, ReaderOptions options)
      : fields_(std::move(fields)),
        splits_(std::move(splits)),
        options_(std::move(options)),
        job_(options_.resources) {}

  ~SplitsReader() override {
    change([&] { job_.cancel(); });
    if (producer_.joinable()) producer_.join();
  }

  std::shared_ptr<arrow::Schema> schema() const override { return to_arrow_schema(fields_); }

  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    if (!producer_.joinable()) producer_ = std::thread([this] { produce(); });
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !ready_.empty() || outcome_; });
    batch->reset();
    if (ready_.empty()) return *outcome_;
    *batch = std::move(ready_.front());
    ready_.pop_front();
    changed_.notify_all();
    return arrow::Status::OK();
  }

 private:
  void change(const std::function<void()>& action) {
    const std::scoped_lock lock(mutex_);
    action();
    changed_.notify_all();
  }

  void offer(const std::shared_ptr<arrow::RecordBatch>& batch) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return ready_.size() < kBatchesAhead || job_.is_cancelled(); });
    job_.check_cancelled();
    ready_.push_back(batch);
    changed_.notify_all();
  }

  void produce() {
    arrow::Status outcome;
    try {
      read_splits(splits_, options_, job_, [this](const Batch& batch) -> Delivery {
        return [this, converted = to_record_batch(batch, fields_)] { offer(converted); };
      });
    } catch (const std::exception& error) {
      outcome = arrow::Status::IOError(message_of(error));
    }
    change([&] { outcome_ = outcome; });
  }

  std::vector<OutputField> fields_;
  std::vector<Split> splits_;
  ReaderOptions options_;
  Job job_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::shared_ptr<arrow::RecordBatch>> ready_;
  std::optional<arrow::Status> outcome_;
  std::thread producer_;
};

}  // namespace

void export_schema(std::span<const OutputField> fields, ArrowSchema* out) {
  check(arrow::ExportSchema(*to_arrow_schema(fields), out));
}

void export_arrow_stream(std::vector<OutputField> fields, std::vector<Split> splits, ReaderOptions options,
                         ArrowArrayStream* out) {
  check(arrow::ExportRecordBatchReader(
      std::make_shared<SplitsReader>(std::move(fields), std::move(splits), std::move(options)), out));
}

}  // namespace ovate
