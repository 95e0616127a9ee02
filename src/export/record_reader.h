#pragma once

#include <functional>
#include <optional>
#include <span>

#include "base/job.h"
#include "cluster/cluster_options.h"
#include "export/split.h"
#include "storage/store_options.h"

namespace ovate {

inline constexpr std::size_t kUsualBatchRows = 65536;

struct ReaderOptions {
  Resources resources;
  /// Absent, they come from the environment.
  std::optional<Credentials> credentials;
  double http_timeout_seconds = 300;
  /// For deep storage in an object store.
  StoreOptions store;
  /// The most rows in a batch from deep storage. Multiples of this default are the quickest.
  std::size_t batch_rows = kUsualBatchRows;
};

/// Hands on a batch that was prepared. Deliveries run one at a time.
using Delivery = std::function<void()>;
/// Does the costly work on a batch, such as encoding it. Runs on several threads at once.
using PrepareBatch = std::function<Delivery(Batch)>;

/// Reads every row of the splits once, in bounded memory, or throws. Rows from deep storage are delivered in the order
/// of the splits; splits that a cluster answers are read side by side, so their batches interleave.
void read_splits(std::span<const Split> splits, const ReaderOptions& options, Job& job, const PrepareBatch& prepare);

}  // namespace ovate
