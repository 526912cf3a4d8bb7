/* What the two programs that find each row's best pair share: a table of costs, and the check of the result.
 * A row's best pair is its lowest cost, and the first column that has it. */
#ifndef GPUPRIM_BEST_PAIR_H
#define GPUPRIM_BEST_PAIR_H

#include "example.h"

enum { ROW_COUNT = 1003, ROW_LENGTH = 301 };

/* Laid out as the pairs of the device headers, and as an item of GPUPRIM_PAIR(GPUPRIM_F32, GPUPRIM_U32). */
typedef struct Best {
  float cost;
  uint32_t column;
} Best;

typedef struct Table {
  float costs[ROW_COUNT][ROW_LENGTH];
  Best best[ROW_COUNT];
} Table;

/* There are few different costs, so many rows have ties. No row's result is right until it is written. */
static inline void make_table(Table* table) {
  uint64_t state = 1;
  for (int row = 0; row < ROW_COUNT; ++row) {
    for (int column = 0; column < ROW_LENGTH; ++column) table->costs[row][column] = (float)random_below(&state, 200);
    table->best[row].column = ROW_LENGTH;
  }
}

/* Compares with a plain loop, and gives the program's exit status. */
static inline int report_table(const Table* table) {
  for (int row = 0; row < ROW_COUNT; ++row) {
    const float* costs = table->costs[row];
    const Best found = table->best[row];
    uint32_t best = 0;
    for (uint32_t column = 1; column < ROW_LENGTH; ++column) {
      if (costs[column] < costs[best]) best = column;
    }
    if (found.column == best && found.cost == costs[best]) continue;
    printf("ROW %d IS WRONG: it has (%g, %u), not (%g, %u).\n", row, found.cost, found.column, costs[best], best);
    return EXIT_FAILURE;
  }
  printf("The best pairs of all %d rows are right.\n", ROW_COUNT);
  return EXIT_SUCCESS;
}

#endif
