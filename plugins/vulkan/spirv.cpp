#include "plugins/vulkan/spirv.hpp"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <cstring>
#include <glslang/SPIRV/spirv.hpp>
#include <spirv-tools/optimizer.hpp>

#include "support/error.hpp"

namespace gpuprim::vulkan {
namespace {

// A header is named in full, or from the folder of the file that includes it.
class Includer final : public glslang::TShader::Includer {
 public:
  explicit Includer(gpu::EmbeddedFiles headers) : headers_(headers) {}

  IncludeResult* includeSystem(const char* name, const char* /*includer*/, size_t /*depth*/) override {
    return find(name);
  }

  IncludeResult* includeLocal(const char* name, const char* includer, size_t /*depth*/) override {
    const std::string_view path = includer;
    return find(concat(path.substr(0, path.rfind('/') + 1), name));
  }

  void releaseInclude(IncludeResult* result) override { delete result; }

 private:
  [[nodiscard]] IncludeResult* find(std::string_view name) const {
    for (const gpu::EmbeddedFile& file : headers_) {
      if (name == file.name) return new IncludeResult(file.name, file.text, std::strlen(file.text), nullptr);
    }
    return nullptr;
  }

  gpu::EmbeddedFiles headers_;
};

// Drivers optimise what they are given, but NVIDIA's unrolls no loop that has a shuffle in it. That would put the
// arrays that it indexes in memory. A loop with a `break` or a `continue` stays as it is.
std::vector<uint32_t> with_loops_unrolled(const std::vector<uint32_t>& code) {
  spvtools::Optimizer optimizer(SPV_ENV_VULKAN_1_2);
  std::string messages;
  optimizer.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&, const char* text) {
    append(messages, concat('\n', text));
  });
  optimizer.RegisterPass(spvtools::CreateEliminateDeadFunctionsPass())
      .RegisterPass(spvtools::CreateSSARewritePass())
      .RegisterPass(spvtools::CreateLoopUnrollPass(true));
  spvtools::OptimizerOptions options;
  options.set_run_validator(false);
  std::vector<uint32_t> unrolled;
  if (!optimizer.Run(code.data(), code.size(), &unrolled, options)) {
    fail(GPUPRIM_ERROR_COMPILE, "SPIRV-Tools could not unroll a shader's loops:", messages);
  }
  return unrolled;
}

}  // namespace

std::string compile_glsl(const std::string& source, gpu::EmbeddedFiles headers, bool unrolls) {
  [[maybe_unused]] static const bool started = glslang::InitializeProcess();
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): its values are flags.
  constexpr auto rules = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules);
  constexpr int glsl_version = 460;
  constexpr int vulkan_dialect = 100;

  glslang::TShader shader(EShLangCompute);
  const char* text = source.c_str();
  shader.setStrings(&text, 1);
  shader.setEnvInput(glslang::EShSourceGlsl, EShLangCompute, glslang::EShClientVulkan, vulkan_dialect);
  shader.setEnvClient(glslang::EShClientVulkan, glslang::EShTargetVulkan_1_2);
  shader.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_5);
  Includer includer(headers);
  if (!shader.parse(GetDefaultResources(), glsl_version, false, rules, includer)) {
    fail(GPUPRIM_ERROR_COMPILE, "glslang could not compile a shader:\n", shader.getInfoLog());
  }
  glslang::TProgram program;
  program.addShader(&shader);
  if (!program.link(rules)) fail(GPUPRIM_ERROR_COMPILE, "glslang could not link a shader:\n", program.getInfoLog());

  std::vector<uint32_t> words;
  glslang::GlslangToSpv(*program.getIntermediate(EShLangCompute), words);
  if (unrolls) words = with_loops_unrolled(words);
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t)};
}

uint64_t shared_bytes_of(std::span<const uint32_t> code) {
  constexpr size_t header_words = 5;
  // By id: the size of a type, the size of what a pointer to shared memory points to, or the value of a constant.
  std::unordered_map<uint32_t, uint64_t> numbers;
  uint64_t total = 0;
  for (size_t at = header_words; at < code.size(); at += code[at] >> spv::WordCountShift) {
    const std::span operands = code.subspan(at + 1, (code[at] >> spv::WordCountShift) - 1);
    switch (code[at] & spv::OpCodeMask) {
      case spv::OpTypeBool:
        numbers[operands[0]] = sizeof(uint32_t);
        break;
      case spv::OpTypeInt:
      case spv::OpTypeFloat:
        numbers[operands[0]] = operands[1] / 8;
        break;
      case spv::OpTypeVector:
        numbers[operands[0]] = numbers[operands[1]] * operands[2];
        break;
      case spv::OpTypeArray:
        numbers[operands[0]] = numbers[operands[1]] * numbers[operands[2]];
        break;
      case spv::OpTypeStruct:
        for (const uint32_t member : operands.subspan(1)) numbers[operands[0]] += numbers[member];
        break;
      case spv::OpTypePointer:
        numbers[operands[0]] = operands[1] == spv::StorageClassWorkgroup ? numbers[operands[2]] : sizeof(uint64_t);
        break;
      case spv::OpConstant:
        numbers[operands[1]] = operands[2];
        break;
      case spv::OpVariable:
        if (operands[2] == spv::StorageClassWorkgroup) total += numbers[operands[0]];
        break;
      default:
        break;
    }
  }
  return total;
}

}  // namespace gpuprim::vulkan
