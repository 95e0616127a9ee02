#include "input/text/text_input.h"

#include <condition_variable>
#include <list>
#include <mutex>

#include "base/error.h"
#include "input/text/block_reader.h"
#include "input/text/row_parser.h"
#include "storage/memory_file.h"

namespace ovate {
namespace {

constexpr int kBlockNumberBits = 26;

/// Keeps parsers from one morsel to the next, with their buffers and what they have learned.
class ParserPool {
 public:
  explicit ParserPool(TextSettings shared) : settings(std::move(shared)) { give_back(take()); }

  const TextSettings settings;

  std::unique_ptr<RowParser> take() {
    if (const std::lock_guard lock(mutex_); !idle_.empty()) {
      std::unique_ptr<RowParser> parser = std::move(idle_.back());
      idle_.pop_back();
      return parser;
    }
    const auto make = settings.format.kind == InputFormat::Kind::Json    ? make_json_parser
                      : settings.format.kind == InputFormat::Kind::Regex ? make_regex_parser
                                                                         : make_delimited_parser;
    return make(settings.format, settings.fields, settings.job);
  }

  void give_back(std::unique_ptr<RowParser> parser) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(parser));
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<RowParser>> idle_;
};

class TextMorsel final : public Morsel {
 public:
  TextMorsel(TextBlock rows, std::shared_ptr<const RowCutter> cutter, std::shared_ptr<ParserPool> parsers)
      : block_(std::make_shared<const TextBlock>(std::move(rows))),
        cutter_(std::move(cutter)),
        parsers_(std::move(parsers)),
        text_{block_->text(), cutter_->layout(), block_},
        counted_to_(text_.rest.data()),
        line_(block_->first_line) {
    check_utf8(text_.rest, cutter_->name(), line_);
  }

  std::optional<InputBatch> next() override {
    if (text_.rest.empty() && has_begun_) return std::nullopt;
    InputBatch batch{.bytes = std::exchange(has_begun_, true) ? 0 : block_->file_bytes};
    if (text_.rest.empty()) return batch;
    parsers_->settings.job.check_cancelled();
    if (!parser_) parser_ = parsers_->take();
    // A parser that throws may be left in the middle of a batch, so it is not kept.
    std::unique_ptr<RowParser> parser = std::move(parser_);
    ParsedRows parsed = parser->parse(text_);
    if (text_.rest.empty()) parsers_->give_back(std::move(parser));
    parser_ = std::move(parser);

    batch.rows = std::move(parsed.rows);
    row_texts_ = std::move(parsed.texts);
    for (auto& [text, reason, is_fatal] : parsed.unparseable) {
      if (is_fatal) fail("{}, line {}: {}", cutter_->name(), line_at(text.data()), reason);
      batch.unparseable.push_back({origin_of(text), std::move(reason)});
    }
    return batch;
  }

  RowOrigin origin(std::size_t row) override { return origin_of(row_texts_[row]); }

 private:
  RowOrigin origin_of(std::string_view text) { return {cutter_->name(), line_at(text.data()), std::string(text)}; }

  /// Counts on, or back, from the place that was last asked for.
  std::uint64_t line_at(const char* place) {
    line_ = place >= counted_to_ ? line_ + count_newlines({counted_to_, place})
                                 : line_ - count_newlines({place, counted_to_});
    counted_to_ = place;
    return line_;
  }

  std::shared_ptr<const TextBlock> block_;
  std::shared_ptr<const RowCutter> cutter_;
  std::shared_ptr<ParserPool> parsers_;
  std::unique_ptr<RowParser> parser_;
  RowText text_;
  Buffer<std::string_view> row_texts_;
  const char* counted_to_;
  std::uint64_t line_;
  bool has_begun_ = false;
};

class TextInput final : public Input {
 public:
  TextInput(std::vector<TextFile> files, TextSettings settings)
      : files_(std::move(files)), parsers_(std::make_shared<ParserPool>(std::move(settings))) {
    for (const TextFile& file : files_) total_bytes_ += file.size;
  }

  std::uint64_t total_bytes() const override { return total_bytes_; }

  std::unique_ptr<Morsel> next_morsel() override {
    std::unique_ptr<Morsel> morsel;
    for (Work work; !morsel && (work = find_work()).file;) {
      try {
        morsel = read(work);
      } catch (...) {
        if (work.claim) work.claim->cutter->abandon(std::current_exception());
        const std::lock_guard lock(mutex_);
        if (!failure_) failure_ = std::current_exception();
        file_released_.notify_all();
        throw;
      }
    }
    return morsel;
  }

 private:
  struct OpenFile {
    BlockReader reader;
    std::uint64_t number = 0;
    /// A thread is reading it in order.
    bool is_busy = true;
  };

  /// A range of a file, or with no claim the sole right to read on in it.
  struct Work {
    std::shared_ptr<OpenFile> file;
    std::optional<BlockReader::Claim> claim;
  };

  /// Prefers the earliest open file, and opens another only if all are busy.
  Work find_work() {
    std::unique_lock lock(mutex_);
    for (;; file_released_.wait(lock)) {
      if (failure_) std::rethrow_exception(failure_);
      const auto idle = std::ranges::find_if(open_, [](const auto& file) { return !file->is_busy; });
      if (idle != open_.end()) {
        Work work{*idle};
        work.file->is_busy = !work.file->reader.reads_ranges();
        if (!work.file->is_busy) work.claim = work.file->reader.claim_range();
        if (work.file->reader.is_exhausted()) open_.erase(idle);
        return work;
      }
      if (files_opened_ < files_.size()) {
        open_.emplace_back(new OpenFile{{files_[files_opened_], parsers_->settings}, files_opened_});
        ++files_opened_;
        return {open_.back()};
      }
      if (open_.empty()) return {};
    }
  }

  void release(const std::shared_ptr<OpenFile>& file) {
    const std::lock_guard lock(mutex_);
    file->is_busy = false;
    if (file->reader.is_exhausted()) open_.remove(file);
    file_released_.notify_all();
  }

  /// Gives nullptr if no row ends in the block.
  std::unique_ptr<Morsel> read(Work& work) {
    parsers_->settings.job.check_cancelled();
    if (work.claim) {
      work.file->reader.read_range(*work.claim);
    } else {
      work.claim = work.file->reader.read_in_order();
      release(work.file);
      if (!work.claim) return nullptr;
    }
    std::optional<TextBlock> rows = work.claim->cutter->cut(work.claim->turn, std::move(work.claim->block));
    if (!rows) return nullptr;
    auto morsel = std::make_unique<TextMorsel>(std::move(*rows), work.claim->cutter, parsers_);
    morsel->position = work.file->number << kBlockNumberBits | work.claim->number;
    morsel->file = work.file->number;
    return morsel;
  }

  const std::vector<TextFile> files_;
  const std::shared_ptr<ParserPool> parsers_;
  std::uint64_t total_bytes_ = 0;

  std::mutex mutex_;
  std::condition_variable file_released_;
  std::exception_ptr failure_;
  std::list<std::shared_ptr<OpenFile>> open_;
  std::size_t files_opened_ = 0;
};

}  // namespace

TextFile text_in_memory(std::string name, std::string_view bytes) {
  auto shared = std::make_shared<const Buffer<char>>(bytes);
  return {std::move(name), shared->size(), [shared] { return std::make_unique<MemoryFile>(shared); }};
}

std::unique_ptr<Input> open_text(std::vector<TextFile> files, const InputFormat& format, const FieldSelection& fields,
                                 Job& job, TextLimits limits) {
  return std::make_unique<TextInput>(std::move(files), TextSettings{format, fields, limits, job});
}

}  // namespace ovate
