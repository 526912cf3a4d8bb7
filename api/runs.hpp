// Reducing runs of equal keys, for reduce by key and for the reductions whose segments are runs.
#pragma once

#include "api/fold.hpp"
#include "api/outlet.hpp"
#include "api/segments.hpp"

namespace gpuprim {

struct Runs {
  Formula keys;
  Formula same;
  Extent items;
  Extent room;    // for how many runs the outputs have it
  Formula count;  // optional and writable: receives the number of runs
};

// For segments that are runs.
inline Runs runs_of(const Segments& segments, const Array& in, const Extent& room) {
  return {segments.keys.items, segments.same, items_within(segments, extent_of(in)), room};
}

struct RunTotals {
  Fold fold;
  Destination out;
  Formula finish;  // optional: gives what `out` gets from a = the fold
};

// `heads` are taken at the index of each run's first item.
void add_run_totals(Call& call, const Runs& runs, const RunTotals& totals, const Results& heads = {});

}  // namespace gpuprim
