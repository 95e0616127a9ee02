#pragma once

#include <memory>
#include <optional>

#include "ingest/shuffle.h"
#include "task/build.h"

// An index task whose build step runs in many processes, such as Spark's executors. The process that runs the Task sets
// TaskOptions::build to a function that hands out an order, and gives what comes back to gather_shares.

namespace ovate {

/// All that another process needs to build for a planned task: {plan, ownInput, dynamic, rowsPerSegment}. It holds the
/// spec's secrets. Throws BadRequest for anything but an index task.
Value build_order(const TaskPlan& plan, bool has_own_input);

/// An order for builds that start before the Task does, which then gets the order's upload as TaskOptions::upload.
Value early_build_order(Workspace& workspace, Value document, const TaskOptions& options, Job& job);
/// Removes all that was built for such an order.
void discard_builds(Workspace& workspace, const JsonReader& order, const Job& job);

/// Cuts the task's input into at least about `count` splits of whole files, as JSON.
Value split_input(const JsonReader& order, std::size_t count, Job& job);

/// Adds up the outcomes of all shares. Throws Error if together they have too many bad rows, or miss rows.
BuiltSegments gather_shares(const JsonReader& outcomes, const TaskPlan& plan, RowCounts& counts,
                            const std::function<void(const BadRow&)>& on_bad_row, Job& job);

/// One step of a Shuffle in one process, or a whole build of some rows. Layouts travel as JSON arrays.
class BuildShare {
 public:
  /// It reads `own_input` if the order has that, and else `split`.
  BuildShare(const WorkspaceOptions& where, const JsonReader& order, decltype(TaskOptions::input) own_input,
             const Value& split);
  ~BuildShare();

  std::optional<Parcel> pack(std::uint64_t seed);
  std::vector<Parcel> route(std::string_view parcel, const JsonReader& layouts);
  void receive(std::string_view parcel);
  Value choose_layout(Interval chunk, std::size_t rows);
  void build_received(const JsonReader& layouts);
  /// Builds straight from the input, with no shuffle.
  void build_input();

  /// The segments, counts, bad rows and corrections so far, for gather_shares.
  Value outcome() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ovate
