// What all ranks must pass alike, and how many items each brings.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "mpi/arguments.hpp"
#include "mpi/team.hpp"

namespace gpuprim::mpi {

// The items that a rank has, and those that its outputs take.
struct Holding {
  uint64_t count;
  uint64_t room;
};

struct Census {
  std::vector<Holding> ranks;
  uint64_t first = 0;  // the joined index of this rank's first item
  uint64_t total = 0;
};

class Terms {
 public:
  explicit Terms(const char* function) { add("the function", function); }

  // One function always adds the same names, in the same order.
  template <class Value>
  void add(std::string_view name, const Value& value) {
    terms_.push_back({std::string(name), concat(value)});
  }

  void add_text(std::string_view name, const char* text) { add(name, text ? concat('"', text, '"') : "null"); }

  void add_type(std::string_view name, const gpuprim_array* array) {
    add(name, array != nullptr ? concat("an array of ", type_name(type_of(array))) : "null");
  }

  // The first exchange of every call, which has the same size in all of them.
  Census settle(const Team& team, Holding holding = {}) const {
    struct Entry {
      Holding holding;
      uint64_t digest;
    };
    const std::string text = joined_values();
    const Entry own{holding, digest_of(text)};
    std::vector<Entry> entries(team.size());
    team.gather_everywhere(std::as_bytes(std::span(&own, 1)), std::as_writable_bytes(std::span(entries)));
    if (std::any_of(entries.begin(), entries.end(), [&](const Entry& entry) { return entry.digest != own.digest; })) {
      refuse_difference(team, text);
    }
    Census census;
    for (const Entry& entry : entries) {
      if (std::ssize(census.ranks) == team.rank()) census.first = census.total;
      census.ranks.push_back(entry.holding);
      census.total += entry.holding.count;
      if (census.total > INT64_MAX) refuse("the ranks have more than 2^63 - 1 items together; pass shorter arrays");
    }
    return census;
  }

 private:
  struct Term {
    std::string name;
    std::string value;
  };

  // FNV-1a, since the ranks may have different C++ libraries.
  static uint64_t digest_of(std::string_view text) {
    uint64_t digest = 0xCBF29CE484222325U;
    for (const char letter : text) digest = (digest ^ static_cast<uint8_t>(letter)) * 0x100000001B3U;
    return digest;
  }

  [[nodiscard]] std::string joined_values() const {
    std::string text;
    for (const Term& term : terms_) text += term.value + '\0';
    return text;
  }

  // The ranks that differ from rank 0 throw, and the others hear of it at the meeting.
  void refuse_difference(const Team& team, std::string text) const {
    uint64_t length = text.size();
    team.broadcast(std::as_writable_bytes(std::span(&length, 1)));
    text.resize(length);
    team.broadcast(std::as_writable_bytes(std::span(text)));
    size_t start = 0;
    for (const Term& term : terms_) {
      const std::string_view theirs = start < text.size() ? &text[start] : "absent";
      if (theirs != term.value) {
        refuse(term.name, " is ", term.value, " here, but ", theirs, " on rank 0; use the same on all ranks");
      }
      start += theirs.size() + 1;
    }
    if (start != text.size()) refuse("rank 0 has another version of libgpuprim_mpi; use the same on all ranks");
    team.meet();
  }

  std::vector<Term> terms_;
};

}  // namespace gpuprim::mpi
