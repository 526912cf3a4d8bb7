// Outputs whose length the data decides, and the counts that go with them.
#pragma once

#include "api/operand.hpp"
#include "api/operation.hpp"

namespace gpuprim {

// How many results the shortest of the outputs holds. Null ones are left out; with none, there is no limit.
Extent room_in(std::initializer_list<const Array*> outputs);

// With an empty destination, results are only counted. `first` may be absent.
gpuprim_outlet outlet(Operation& operation, const Destination& destination, const Extent& room,
                      const Formula& first = {});

// What is stored for each result, and where.
struct Results {
  Formula fields;
  Destination destination;

  // Adds `items`, cast to the type of `out`, unless that is null.
  void add(const Operand& out, const Formula& items);
  // Likewise for the index.
  void add_index(const Operand& out);
};

// Fields [first, first + count) of the operand a, whose fields have `types`.
Formula operand_fields(const FieldTypes& types, uint32_t first, uint32_t count);

// Takes the fields that none of `readers` uses out of `in`, which gives their operands. It keeps at least one.
void drop_unread_fields(Formula& in, std::initializer_list<Formula*> readers);

// 32- or 64-bit integers that can hold the number `most`.
void require_counts(std::string_view name, const Array& counts, uint64_t most);
// The argument `count`: null, or one such integer.
void check_count(const Array* count, uint64_t most);

// `names` lists the outputs, for the message.
void require_an_output(std::string_view names, std::initializer_list<const Array*> outputs);

}  // namespace gpuprim
