// Outputs whose length the data decides, and the counts that go with them.
#pragma once

#include "api/operation.hpp"

namespace gpuprim {

// How many results the shortest of the outputs holds. Null ones are left out; with none, there is no limit.
Extent room_in(std::initializer_list<const Array*> outputs);

// With an empty destination, results are only counted. `first` may be absent.
gpuprim_outlet outlet(Operation& operation, const Destination& destination, const Extent& room,
                      const Formula& first = {});

// 32- or 64-bit integers that can hold the number `most`.
void require_counts(std::string_view name, const Array& counts, uint64_t most);
// The argument `count`: null, or one such integer.
void check_count(const Array* count, uint64_t most);

// `names` lists the outputs, for the message.
void require_an_output(std::string_view names, std::initializer_list<const Array*> outputs);

}  // namespace gpuprim
