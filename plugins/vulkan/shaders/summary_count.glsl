// A count in a summary, from word `at` on.
#ifndef COUNT_WORDS
#define COUNT_WORDS (1 + LONG_COUNTS)
#if LONG_COUNTS
#define COUNT_IN(summary, at) join_words(summary.words[at], summary.words[(at) + 1u])
#define SET_COUNT(summary, at, count) summary.words[at] = low_word(count), summary.words[(at) + 1u] = high_word(count)
#else
#define COUNT_IN(summary, at) u64(summary.words[at])
#define SET_COUNT(summary, at, count) summary.words[at] = u32(count)
#endif
#endif
