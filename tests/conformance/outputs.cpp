#include "outputs.hpp"

#include "reference.hpp"

namespace gpuprim::test {

Output any_index_output(Random& random) {
  if (random.one_in(4)) return {};
  const Type type = any_index_type(random);
  return {type, random.pick(output_views(type))};
}

Items integers(const std::vector<uint64_t>& values) { return Items::of(GPUPRIM_U64, values); }

Outputs::Outputs(Trial& trial, Limit limit) : trial_(trial), limit_(limit), cramped_(trial.random.one_in(4)) {}

uint64_t Outputs::choose_length(uint64_t needed) {
  Random& random = trial_.random;
  if (cramped_ && needed > 0 && !random.one_in(4)) return random.pick<uint64_t>({needed - 1, random.below(needed), 0});
  return needed + random.pick<uint64_t>({0, 1, random.below(300)});
}

gpuprim_array* Outputs::add_open(const std::string& name, Output output, const Items& results, Match match, Kind kind) {
  if (output.type == 0) return nullptr;
  const uint64_t needed = results.size() - (kind == Kind::closed ? 1 : 0);
  entries_.push_back({Operand(trial_, name, output.view, output.type, choose_length(needed)),
                      reference::cast(results, output.type), match, kind});
  const Operand& operand = entries_.back().operand;
  trial_.note(trial_.note() + ", " + name + " " + name_of(output.type) + " " + name_of(output.view) + " holds " +
              std::to_string(operand.count()) + " of " + std::to_string(needed));
  too_small_ = too_small_ || operand.count() < needed;
  if (limit_ == Limit::shortest) shortest_ = std::min(shortest_, operand.count());
  return operand.get();
}

gpuprim_array* Outputs::add(const std::string& name, Output output, const Items& results, Match match) {
  return add_open(name, output, results, match, Kind::open);
}

gpuprim_array* Outputs::add_closed(const std::string& name, Output output, const Items& results) {
  return add_open(name, output, results, Match::bits, Kind::closed);
}

gpuprim_array* Outputs::add_fixed(const std::string& name, Output output, const Items& results, uint64_t length,
                                  Match match) {
  if (output.type == 0) return nullptr;
  entries_.push_back({Operand(trial_, name, without_prefix(output.view), output.type, length),
                      reference::cast(results, output.type), match, Kind::fixed});
  return entries_.back().operand.get();
}

void Outputs::expect() const {
  for (const Entry& entry : entries_) {
    const uint64_t held = std::min(entry.results.size(), entry.operand.count());
    if (entry.kind == Kind::closed && too_small_) {
      // Nothing is promised about a closing result after results that were cut short.
      expect_equal("offsets", entry.operand.read().first(written(held)), entry.results.first(written(held)));
    } else {
      entry.operand.expect(entry.results.first(entry.kind == Kind::open ? written(held) : held), entry.match);
    }
  }
}

void Outputs::expect_guards() const {
  for (const Entry& entry : entries_) entry.operand.expect_guards();
}

void Outputs::run(const Call& call, bool bad_data) const {
  trial_.run(call, bad_data ? gpuprim_status{GPUPRIM_ERROR_DATA} : outcome());
  expect();
}

Compacted::Compacted(Trial& trial, const std::string& name, const Layout& layout, const Items& items)
    : name_(name), out_view_(layout.out), items_(items) {
  if (layout.placement == Placement::apart) {
    apart_.emplace(trial, name, layout.in, items);
  } else {
    in_place_.emplace(trial, layout, items, items.type(), " " + name);
  }
}

const gpuprim_array* Compacted::in() const {
  if (in_place_) return in_place_->in();
  return apart_ ? apart_->get() : nullptr;
}

uint64_t Compacted::count() const {
  if (in_place_) return in_place_->count();
  return apart_ ? apart_->count() : 0;
}

gpuprim_array* Compacted::out(Outputs& outputs, const std::vector<uint64_t>& places, Type type) {
  items_ = items_.gather(places);
  return in_place_ ? in_place_->out() : outputs.add("kept " + name_, {type, out_view_}, items_);
}

void Compacted::expect(const Outputs& outputs) const {
  if (in_place_) in_place_->expect(items_.first(outputs.written(items_.size())));
  if (apart_) apart_->expect_unchanged();
}

}  // namespace gpuprim::test
