#include "catalog/home.h"

#include <thread>

#include "catalog/database.h"
#include "error_message.h"
#include "temp_folder.h"

namespace ovate {
namespace {

/// Each task writes one segment for each chunk, whose files are named after the task.
class HomeTest : public testing::Test {
 protected:
  static CommitRequest request(const std::string& task, const std::vector<Interval>& chunks, bool append = false) {
    CommitRequest made{.task_id = task, .datasource = "d", .append = append};
    for (const Interval chunk : chunks) {
      made.segments.push_back({.datasource = "d",
                               .interval = chunk,
                               .shard = {.core_partitions = 1},
                               .load_spec = Value::object({{"type", "test"}, {"task", task}, {"start", chunk.start}})});
    }
    return made;
  }
  Publication overwrite(const std::string& task, const std::vector<Interval>& chunks) {
    return home.commit(request(task, chunks), job);
  }
  Publication append(const std::string& task, const std::vector<Interval>& chunks) {
    return home.commit(request(task, chunks, true), job);
  }

  std::string visible() {
    std::string all;
    for (const auto& [segment, part] : home.timeline("d")->visible_parts()) {
      all +=
          text("{}-{}:{}.{} ", part.start, part.end, segment->load_spec["task"].as_string(), segment->shard.partition);
    }
    return all;
  }
  std::string failure_of(const CommitRequest& refused) {
    return error_message([&] { home.commit(refused, job); });
  }
  std::string undo(const std::string& task) {
    return error_message([&] { home.undo(*home.publication(task, ""), job); });
  }

  TempFolder folder;
  Home home{folder.path + "/home"};
  Job job;
};

TEST_F(HomeTest, ReadingCreatesNothing) {
  EXPECT_EQ(visible(), "");
  EXPECT_TRUE(home.datasources().empty() && home.tasks().empty() && list_folder(folder.path).empty());
}

TEST_F(HomeTest, AnOverwriteRetiresOnlyWhatItHidesEntirely) {
  overwrite("a", {{0, 20}});
  EXPECT_EQ(overwrite("b", {{0, 10}}).replaced.at(0).interval, (Interval{0, 10}));
  EXPECT_EQ(visible(), "0-10:b.0 10-20:a.0 ");
  EXPECT_TRUE(home.unused_segments("d").empty());
  overwrite("c", {{10, 20}});
  EXPECT_EQ(home.unused_segments("d").size(), 1);
}

TEST_F(HomeTest, AnAppendJoinsTheChunkThatShows) {
  overwrite("a", {{0, 30}});
  overwrite("b", {{10, 20}});
  append("c", {{0, 10}, {10, 20}, {20, 30}, {30, 40}});
  EXPECT_EQ(visible(), "0-10:a.0 0-10:c.1 0-10:c.2 10-20:b.0 10-20:c.1 20-30:a.0 20-30:c.1 20-30:c.2 30-40:c.0 ");
}

TEST_F(HomeTest, AnAppendWhoseChunksChangedIsAConflict) {
  overwrite("a", {{10, 20}});
  EXPECT_THROW(append("b", {{40, 50}, {0, 30}}), Conflict);
  EXPECT_EQ(visible(), "10-20:a.0 ");
}

TEST_F(HomeTest, AnAppendSkipsTheNumberOfAWithdrawnOne) {
  overwrite("a", {{0, 10}});
  append("b", {{0, 10}});
  EXPECT_EQ(undo("b"), "(no error)");
  append("c", {{0, 10}});
  EXPECT_EQ(visible(), "0-10:a.0 0-10:c.2 ");
}

TEST_F(HomeTest, AnOverwriteHidesNoRowsOutsideItsIntervals) {
  overwrite("a", {{20, 30}});
  CommitRequest wide = request("b", {{0, 30}});
  wide.intervals = {{0, 10}};
  EXPECT_MENTIONS(failure_of(wide), "wider than the spec's intervals");
  wide.holds_rows = [](const SegmentPart&) { return false; };
  EXPECT_EQ(failure_of(wide), "(no error)");
}

TEST_F(HomeTest, AReindexKeepsWhatWasAppendedWhileItRan) {
  overwrite("a", {{0, 10}, {30, 40}});
  CommitRequest reindex = request("r", {{0, 20}});
  reindex.seen = home.timeline("d");
  append("b", {{0, 10}, {10, 20}, {30, 40}});
  EXPECT_EQ(failure_of(reindex), "(no error)");
  EXPECT_EQ(visible(), "0-20:r.0 0-20:b.1 0-20:b.2 30-40:a.0 30-40:b.1 ");
  EXPECT_EQ(undo("r"), "(no error)");
  EXPECT_EQ(visible(), "0-10:a.0 0-10:b.1 10-20:b.0 30-40:a.0 30-40:b.1 ");
}

TEST_F(HomeTest, AReindexHidesNoRowsThatItCannotKeep) {
  overwrite("a", {{0, 10}});
  CommitRequest finer = request("r", {{0, 5}, {5, 10}});
  CommitRequest wider = request("r", {{0, 20}});
  finer.seen = home.timeline("d");
  append("b", {{0, 10}});
  EXPECT_MENTIONS(failure_of(finer), "another task changed");
  wider.seen = home.timeline("d");
  overwrite("c", {{10, 20}});
  EXPECT_MENTIONS(failure_of(wider), "another task changed");
  EXPECT_EQ(visible(), "0-10:a.0 0-10:b.1 10-20:c.0 ");
}

TEST_F(HomeTest, FinerChunksReplaceAllOfTime) {
  overwrite("a", {kEternity});
  CommitRequest dropping = request("b", {{1000, 2000}, {4000, 5000}});
  dropping.intervals = dropping.dropped = {kEternity};
  dropping.chunk_granularity = Granularity::named("second");
  EXPECT_EQ(home.commit(dropping, job).added.size(), 6);
  EXPECT_EQ(visible(), "1000-2000:b.0 4000-5000:b.0 ");
  EXPECT_EQ(append("c", {{9000, 10'000}}).added[0].interval, (Interval{9000, 10'000}));
  EXPECT_EQ(undo("c"), "(no error)");
  EXPECT_EQ(undo("b"), "(no error)");
  EXPECT_EQ(visible(), text("{}-{}:a.0 ", kMinInstant, kMaxInstant));
}

TEST_F(HomeTest, AReindexBringsBackNoRowsThatWereWithdrawn) {
  overwrite("a", {{0, 10}});
  append("b", {{0, 10}});
  CommitRequest reindex = request("r", {{0, 10}});
  reindex.seen = home.timeline("d");
  undo("b");
  EXPECT_THROW(home.commit(reindex, job), Conflict);
}

TEST_F(HomeTest, TombstonesCoverWhatArrivedUpToTheCommit) {
  CommitRequest dropping = request("b", {{0, 1000}});
  dropping.dropped = {{0, 9000}};
  dropping.chunk_granularity = Granularity::named("second");
  overwrite("a", {{0, 3000}});
  EXPECT_EQ(home.commit(dropping, job).added.size(), 3);
  EXPECT_EQ(visible(), "0-1000:b.0 ");
}

TEST_F(HomeTest, UndoGoesBackStepByStep) {
  overwrite("a", {{0, 10}, {10, 20}});
  overwrite("b", {{0, 30}});
  append("c", {{0, 30}});
  overwrite("d", {{5, 6}});
  EXPECT_MENTIONS(undo("c"), "a later task");
  EXPECT_EQ(undo("d"), "(no error)");
  EXPECT_MENTIONS(undo("b"), "would be lost");
  EXPECT_EQ(undo("c"), "(no error)");
  EXPECT_EQ(undo("b"), "(no error)");
  EXPECT_MENTIONS(undo("b"), "undone already");
  EXPECT_EQ(visible(), "0-10:a.0 10-20:a.0 ");
}

TEST_F(HomeTest, UndoLosesNoAppendToAChunkThatWasNew) {
  overwrite("a", {{0, 10}});
  append("b", {{0, 10}});
  EXPECT_MENTIONS(undo("a"), "would be lost");
}

TEST_F(HomeTest, AKillEndsTheChanceToUndo) {
  overwrite("a", {{0, 10}, {10, 20}});
  overwrite("b", {{0, 20}});
  std::size_t removed = 0;
  home.kill({"d", {0, 15}}, [&](std::span<const SegmentRecord> segments) { removed += segments.size(); }, job);
  EXPECT_EQ(removed, 1);
  EXPECT_MENTIONS(undo("b"), "a kill task has removed");
}

TEST_F(HomeTest, TellsTheWorkOfTheDeadFromThatOfTheLiving) {
  auto other = std::make_unique<Home>(home.folder());
  other->add_task({.id = "t"});
  other->add_upload({.name = "u", .task_id = "t"});
  EXPECT_THROW(home.add_task({.id = "t"}), BadRequest);
  EXPECT_TRUE(home.abandoned_uploads().empty() && other->abandoned_uploads().empty());
  EXPECT_EQ(home.task("t")->state, TaskRecord::State::Running);
  other.reset();
  EXPECT_EQ(home.abandoned_uploads().size(), 1);
  EXPECT_MENTIONS(home.task("t")->error, "cut off");
  home.remove_upload("u");
  home.forget_tasks(kMaxInstant);
  EXPECT_FALSE(home.task("t"));
}

TEST_F(HomeTest, RefusesANewerFormat) {
  overwrite("a", {{0, 10}});
  Database(home.folder() + "/catalog.db").run("PRAGMA user_version = 2");
  EXPECT_MENTIONS(error_message([&] { visible(); }), "format version 2");
  EXPECT_MENTIONS(failure_of(request("b", {{0, 10}})), "format version 2");
}

TEST_F(HomeTest, ThreadsAndOtherHomesLoseNoAppend) {
  Home other(home.folder());
  {
    std::vector<std::jthread> threads;
    for (int thread = 0; thread < 4; ++thread) {
      threads.emplace_back([&, thread] {
        Home& used = thread % 2 == 0 ? home : other;
        for (std::size_t i = 1; i <= 5; ++i) {
          used.commit(request(text("{}_{}", thread, i), {{0, 10}}, true), job);
          EXPECT_GE(used.timeline("d")->visible_parts().size(), i);
        }
      });
    }
  }
  EXPECT_EQ(home.timeline("d")->visible_parts().size(), 20);
}

}  // namespace
}  // namespace ovate
