#include "sample.hpp"

#include <algorithm>

namespace gpuprim::test {
namespace {

// On a software GPU the whole product would take hours.
constexpr size_t software_full_factor = 4;

struct Combination {
  Type type;
  Layout layout;
};

using Combinations = std::vector<Combination>;

// Deals the views in a seeded order, again and again, passing over those that a type cannot have.
class Deck {
 public:
  Deck(Random& random, std::vector<View> (*views_for)(Type))
      : views_for_(views_for), order_(random.shuffled(views_for(GPUPRIM_U32))) {}

  [[nodiscard]] size_t size() const { return order_.size(); }

  View deal(Type type) {
    const std::vector<View> allowed = views_for_(type);
    while (true) {
      const View view = order_[dealt_++ % order_.size()];
      if (std::find(allowed.begin(), allowed.end(), view) != allowed.end()) return view;
    }
  }

 private:
  std::vector<View> (*views_for_)(Type);
  std::vector<View> order_;
  size_t dealt_ = 0;
};

class Chooser {
 public:
  Chooser(const std::string& name, const Sampling& sampling)
      : sampling_(sampling),
        random_(settings().seed, name),
        views_for_input_(sampling.writes_input ? output_views : input_views),
        inputs_(random_, views_for_input_),
        outputs_(random_, output_views) {}

  Combinations product() {
    Combinations rows;
    for (const Type type : sampling_.types) {
      for (const View in : views_for_input_(type)) rows.push_back({type, {in, outputs_.deal(type)}});
    }
    if (!sampling_.in_place) return rows;
    for (const Type type : sampling_.types) {
      rows.push_back(in_place(type, Placement::in_place));
      rows.push_back(in_place(type, Placement::through_map));
    }
    return rows;
  }

  // `quota` combinations, or fewer if fewer cover every type, view and placement.
  Combinations sample(size_t quota) {
    Types types = random_.shuffled(sampling_.types);
    // Opaque blocks go last, so that the first deal passes over no view.
    std::stable_partition(types.begin(), types.end(), [](Type type) { return !is_opaque(type); });
    Combinations rows;
    for (size_t row = 0; row < std::max(types.size(), inputs_.size()); ++row) {
      const Type type = types[row % types.size()];
      rows.push_back({type, {inputs_.deal(type), outputs_.deal(type)}});
    }
    rows = random_.shuffled(rows);
    if (sampling_.in_place) {
      rows.insert(rows.begin(), in_place(random_.pick(types), Placement::through_map));
      rows.insert(rows.begin() + 2, in_place(random_.pick(types), Placement::in_place));
    }
    rows.resize(std::min(rows.size(), quota));
    return rows;
  }

 private:
  Combination in_place(Type type, Placement placement) {
    const View view = outputs_.deal(type);
    return {type, {view, view, placement}};
  }

  const Sampling& sampling_;
  Random random_;
  std::vector<View> (*views_for_input_)(Type);
  Deck inputs_;
  Deck outputs_;
};

size_t quota_on(const Device& device, size_t quota) {
  if (device.is_cpu() || quota == every_type_and_view) return every_type_and_view;
  if (!settings().full) return quota;
  if (device.is_real_gpu()) return every_type_and_view;
  leave_out("the whole product on " + device.name + ": a full run of a software GPU is a sample " +
            std::to_string(software_full_factor) + " times the usual size");
  return std::max<size_t>(quota, 1) * software_full_factor;
}

std::string name_of(const Combination& row) {
  const std::string type = test::name_of(row.type) + ", ";
  const std::string out = test::name_of(row.layout.out);
  if (row.layout.placement == Placement::apart) return type + test::name_of(row.layout.in) + " to " + out;
  return type + out + (row.layout.placement == Placement::in_place ? " in place" : " through a map");
}

}  // namespace

void run_sample(const std::string& name, const Sampling& sampling,
                const std::function<void(Trial&, Type, const Layout&)>& body) {
  for (const Device& device : devices()) {
    Chooser chooser(name, sampling);
    const bool whole = settings().full && !device.is_software_gpu();
    for (const Combination& row : whole ? chooser.product() : chooser.sample(quota_on(device, sampling.quota))) {
      run_case(device, name + " " + name_of(row), [&](Trial& trial) { body(trial, row.type, row.layout); });
    }
  }
}

std::vector<uint64_t> sample_indices(const Device& device, const std::string& name, size_t choices, size_t quota) {
  std::vector<uint64_t> indices = Random(settings().seed, name).shuffled(iota(choices));
  indices.resize(std::min(choices, quota_on(device, quota)));
  return indices;
}

}  // namespace gpuprim::test
