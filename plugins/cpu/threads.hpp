// Sharing the tasks of a call among threads. No result depends on how many there are.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "block.hpp"
#include "support/cpu_work.hpp"

namespace gpuprim::cpu {

// The usual task: long enough to repay handing it out, and short enough to stay in the L2 cache.
constexpr uint64_t kChunkItems = 32 * kBlockItems;

// Refers to a function that outlives it, and so allocates nothing: a call that has begun to write cannot be refused.
template <class... Arguments>
struct Callback : std::function<void(Arguments...)> {
  template <class Function>
  Callback(const Function& function) : std::function<void(Arguments...)>(std::cref(function)) {}
};

// How many threads are worth waking for `items` items; 1 where threads cannot be used.
size_t threads_for(uint64_t items);

// Calls body(member) for each member below `members`. They may run one after another, so none may wait for another.
void run_members(size_t members, Callback<size_t> body);

// Calls body(member, task) for each task below `tasks`. A member does one task at a time.
void share_tasks(size_t members, uint64_t tasks, Callback<size_t, uint64_t> body);

enum class Phase { kBefore, kInTurn, kAfter };

// Like share_tasks, but calls body(member, task, phase) for each phase. The tasks go through Phase::kInTurn one at a
// time and in order, so it should be short.
void share_in_turns(size_t members, uint64_t tasks, Callback<size_t, uint64_t, Phase> body);

// Threads that each have a Worker. All are made at once, so that a call that lacks the memory has written nothing.
template <class Worker, class Plan>
class Team {
 public:
  Team(const Plan& plan, size_t members) : workers_(members) {
    for (std::unique_ptr<Worker>& worker : workers_) worker = std::make_unique<Worker>(plan);
  }

  [[nodiscard]] size_t size() const { return workers_.size(); }

  Worker& worker(size_t member = 0) { return *workers_[member]; }

  // Calls body(worker, task) for each task below `tasks`.
  template <class Body>
  void share(uint64_t tasks, const Body& body) {
    share_tasks(size(), tasks, [&](size_t member, uint64_t task) { body(worker(member), task); });
  }

  // For each task: before(worker, task), then in_turn(worker) after that of all earlier tasks, then after(worker).
  template <class Before, class InTurn, class After>
  void share_in_turns(uint64_t tasks, const Before& before, const InTurn& in_turn, const After& after) {
    cpu::share_in_turns(size(), tasks, [&](size_t member, uint64_t task, Phase phase) {
      if (phase == Phase::kBefore) before(worker(member), task);
      if (phase == Phase::kInTurn) in_turn(worker(member));
      if (phase == Phase::kAfter) after(worker(member));
    });
  }

  // Calls body(worker, block) for each block of `range`.
  template <class Body>
  void share_blocks(Range range, const Body& body) {
    share(ceil_div(range.count, kChunkItems), [&](Worker& own, uint64_t chunk) {
      for_each_block(range.piece(chunk, kChunkItems), [&](Range block) { body(own, block); });
    });
  }

 private:
  std::vector<std::unique_ptr<Worker>> workers_;
};

// The threads that work on one job together: a whole team, or one of its workers alone.
template <class Worker, class Plan>
class Crew {
 public:
  explicit Crew(Team<Worker, Plan>& team) : team_(&team), leader_(&team.worker()) {}
  explicit Crew(Worker& worker) : leader_(&worker) {}

  [[nodiscard]] size_t size() const { return team_ != nullptr ? team_->size() : 1; }
  // For use between calls of `share`.
  [[nodiscard]] Worker& leader() const { return *leader_; }
  // Likewise. The leader is member 0.
  [[nodiscard]] Worker& worker(size_t member) const { return member == 0 ? *leader_ : team_->worker(member); }

  template <class Body>
  void share(uint64_t tasks, const Body& body) const {
    if (team_ != nullptr) return team_->share(tasks, body);
    for (uint64_t task = 0; task < tasks; ++task) body(*leader_, task);
  }

  template <class Body>
  void share_blocks(Range range, const Body& body) const {
    if (team_ != nullptr) return team_->share_blocks(range, body);
    for_each_block(range, [&](Range block) { body(*leader_, block); });
  }

 private:
  Team<Worker, Plan>* team_ = nullptr;
  Worker* leader_;
};

}  // namespace gpuprim::cpu
