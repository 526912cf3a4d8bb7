/* What the clients of 1.0 share. Any failure ends the program. */
#ifndef HARNESS_H
#define HARNESS_H

#include <gpuprim/plugin.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define SPELL(token) #token
#define PLACE(line) __FILE__ ":" SPELL(line)
#define HERE PLACE(__LINE__)

/* Runs `checks` once with the options of its own header, and once with longer ones. */
void run_passes(void (*checks)(void));

extern const char* (*last_error)(void);

void expect(bool holds, const char* place, const char* claim);
#define EXPECT(claim) expect(claim, HERE, #claim)
#define OK(call) expect((call) == GPUPRIM_OK, HERE, #call)

/* Arrays of the default device, which live until the end of the pass. Items are i32, written as in "3 1 2". */
gpuprim_array* ints(const char* items);
gpuprim_array* typed_room(gpuprim_type type, uint64_t length);
gpuprim_array* room(uint64_t length); /* every item is -9 */
void expect_items(const gpuprim_array* array, const char* items, const char* place);
#define HOLDS(array, items) expect_items(array, items, HERE)

/* Where a constructor puts its result, to be released at the end of the pass, and the latest such result. */
gpuprim_array** new_array(void);
gpuprim_array* latest(void);

/* The size that a later header gives a struct. No version may know a field in its last bytes. */
enum { LONGER = 1024 };

/* One function's calls with structs of several sizes. Each ends at a page that cannot be touched. */
typedef struct Trial {
  const char* place;
  const char* call;
  void* sized;
  int step;
  void* copy;
} Trial;

bool next_options(Trial* trial);
void judge_options(const Trial* trial, gpuprim_status status);
bool next_info(Trial* trial);
void judge_info(const Trial* trial, gpuprim_status status);

/* Makes `call`, in which `options` is a Type with the given fields, after those of its forms that must be refused. */
#define WITH(Type, call, ...)                                                                    \
  for (Trial trial = {HERE, #call, &(Type){sizeof(Type), __VA_ARGS__}}; next_options(&trial);) { \
    const Type* options = trial.copy;                                                            \
    judge_options(&trial, call);                                                                 \
  }

/* Fills `result` by `call`, in which `info` has its type, and holds the calls with every other size against that. */
#define GET(result, call)                                            \
  (result).size = sizeof(result);                                    \
  for (Trial trial = {HERE, #call, &(result)}; next_info(&trial);) { \
    __typeof__(result)* info = trial.copy;                           \
    judge_info(&trial, call);                                        \
  }

/* The parts of client.c. */
void register_stand_in(void);
void check_stand_in(void);
void check_objects(void);
void check_primitives(void);

#endif
