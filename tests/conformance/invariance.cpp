#include "invariance.hpp"

#include "operand.hpp"

namespace gpuprim::test {

Items Shifts::run(Trial& trial, const Items& input, uint64_t out_length, const UnaryCall& call) const {
  trial.note("the input shifted by " + std::to_string(in) + " and the output by " + std::to_string(out));
  const Operand source(trial, "in", input, in);
  const Operand target(trial, "out", Items(input.type(), out_length), out);
  trial.run([&](gpuprim_stream* stream) { return call(stream, source.get(), target.get()); });
  source.expect_unchanged();
  return target.read();
}

void run_shifts(const std::string& name, const std::function<void(Trial&, const Shifts&)>& body) {
  run_case(pitfall(name + " at every alignment"), [&](Trial& trial) {
    for (uint64_t shift = 0; shift < 16; ++shift) {
      body(trial, {shift, shift});
      body(trial, {shift, (7 * shift + 1) % 16});
    }
  });
}

void expect_repeatable(Trial& trial, const std::vector<Items>& inputs, uint64_t out_length, const UnaryCall& call) {
  const uint64_t repeats = (trial.device.is_software_gpu() && !settings().full) || settings().small ? 3 : 200;
  const Items poisoned(inputs[0].type(), out_length);
  const Array in = trial.upload(inputs[0]);
  const Array out = trial.upload(poisoned);
  std::vector<Items> first_results;
  for (uint64_t run = 0; run < repeats * inputs.size(); ++run) {
    trial.note("run " + std::to_string(run));
    trial.upload(inputs[run % inputs.size()], in.get());
    trial.upload(poisoned, out.get());
    trial.run([&](gpuprim_stream* stream) { return call(stream, in.get(), out.get()); });
    const Items result = trial.download(out.get());
    if (run < inputs.size()) {
      expect(result.mismatch(run == 0 ? poisoned : first_results.back()) < out_length, "the output ignores the input");
      first_results.push_back(result);
    }
    expect_equal("out", result, first_results[run % inputs.size()]);
  }
}

}  // namespace gpuprim::test
