#include "plugins/vulkan/module.hpp"

#include <array>
#include <cstring>
#include <future>

#include "plugins/vulkan/spirv.hpp"

namespace gpuprim::vulkan {
namespace {

class Kernel final : public gpu::Kernel {
 public:
  Kernel(Queue& queue, const Pipeline& pipeline, std::vector<uint32_t> words, uint32_t resident_blocks)
      : queue_(queue), pipeline_(pipeline), words_(std::move(words)), resident_blocks_(resident_blocks) {}

  [[nodiscard]] uint32_t resident_blocks() const override { return resident_blocks_; }

  void launch(void* stream, uint32_t blocks, std::span<const uint64_t> arguments) const override {
    std::array<uint64_t, Commands::slot_bytes / sizeof(uint64_t)> used;
    for (size_t k = 0; k < words_.size(); ++k) used.at(k) = words_[k] < arguments.size() ? arguments[words_[k]] : 0;
    queue_.record(stream,
                  [&](Commands& commands) { commands.dispatch(pipeline_, blocks, {used.data(), words_.size()}); });
  }

 private:
  Queue& queue_;
  Pipeline pipeline_;
  std::vector<uint32_t> words_;  // those of the arguments that the shader reads
  uint32_t resident_blocks_;
};

struct Module final : gpu::Module {
  std::unique_ptr<gpu::Kernel> kernel(std::string_view name, uint32_t /*threads*/) override {
    return std::move(kernels.at(std::string(name)));
  }

  std::map<std::string, std::unique_ptr<gpu::Kernel>> kernels;
};

}  // namespace

ModuleLoader::ModuleLoader(const Context& context, const Properties& properties, const ShaderTarget& target,
                           bool full_subgroups)
    : vk_(context),
      properties_(properties),
      target_(target),
      full_subgroups_(full_subgroups),
      key_(gpu::CacheKey().with_files(gpu::vulkan_files()).with(spirv_options)) {
  const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, target.push_constant_bytes};
  const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .pushConstantRangeCount = 1,
                                        .pPushConstantRanges = &range};
  layout_ = vk_.create(vk_.vkCreatePipelineLayout, vk_.vkDestroyPipelineLayout, info, "create a pipeline layout");
}

std::unique_ptr<gpu::Module> ModuleLoader::load(const gpu::Specialisation& specialisation, Queue& queue) {
  const std::span entries = specialisation.entries();
  std::atomic<bool> compiled = false;
  std::vector<std::future<std::unique_ptr<gpu::Kernel>>> kernels;
  for (const gpu::Specialisation::Entry& entry : entries) {
    // The first is this thread's own work, and so is any for which no thread can be started.
    const auto policy = kernels.empty() ? std::launch::deferred : std::launch::async | std::launch::deferred;
    kernels.push_back(std::async(policy, [&, shader = glsl_source(specialisation, entry, target_)] {
      return load_kernel(shader, entry, queue, compiled);
    }));
  }
  auto module = std::make_unique<Module>();
  for (size_t index = 0; index < entries.size(); ++index) {
    module->kernels.emplace(entries[index].name, kernels[index].get());
  }
  module->origin = compiled ? GPUPRIM_KERNELS_COMPILED : GPUPRIM_KERNELS_ON_DISK;
  return module;
}

std::unique_ptr<gpu::Kernel> ModuleLoader::load_kernel(const Shader& shader, const gpu::Specialisation::Entry& entry,
                                                       Queue& queue, std::atomic<bool>& compiled) {
  const auto compile = [&] {
    compiled = true;
    return compile_glsl(shader.source, gpu::vulkan_files(), shader.unrolls);
  };
  const gpu::CacheKey key = key_.with(shader.source);
  const auto load = [&](const std::string& bytes) {
    std::vector<uint32_t> code(bytes.size() / sizeof(uint32_t));
    std::memcpy(code.data(), bytes.data(), std::span(code).size_bytes());
    const uint64_t shared_bytes = shared_bytes_of(code);
    check_fit(entry, shared_bytes);
    const Pipeline pipeline{keep(key, create_pipeline(code, entry)), layout_.get(), shader.arguments_pushed};
    return std::make_unique<Kernel>(queue, pipeline, shader.words, resident_blocks(entry, shared_bytes));
  };
  return gpu::KernelCache::standard().get(key, concat("vulkan: ", entry.name), compile, load);
}

// Drivers need not check either limit.
void ModuleLoader::check_fit(const gpu::Specialisation::Entry& entry, uint64_t shared_bytes) const {
  if (entry.threads > properties_.max_threads) {
    fail(GPUPRIM_ERROR_UNSUPPORTED, "the device lacks blocks of ", entry.threads, " threads, which the kernel ",
         entry.name, " needs; it has ", properties_.max_threads);
  }
  if (shared_bytes > target_.shared_bytes) {
    fail(GPUPRIM_ERROR_COMPILE, "the kernel ", entry.name, " needs ", shared_bytes,
         " bytes of shared memory, but the device has ", target_.shared_bytes, "; use narrower items");
  }
}

Owned<VkPipeline> ModuleLoader::create_pipeline(std::span<const uint32_t> code,
                                                const gpu::Specialisation::Entry& entry) const {
  const std::string action = concat("load the kernel ", entry.name);
  const VkShaderModuleCreateInfo module_info{
      .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = code.size_bytes(), .pCode = code.data()};
  const Owned<VkShaderModule> module =
      vk_.create(vk_.vkCreateShaderModule, vk_.vkDestroyShaderModule, module_info, action, GPUPRIM_ERROR_COMPILE);

  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo lanes{
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr, target_.lanes};
  VkPipelineShaderStageCreateInfo stage{.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                        .pNext = properties_.lanes_vary ? &lanes : nullptr,
                                        .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                        .module = module.get(),
                                        .pName = "main"};
  if (full_subgroups_ && entry.threads % target_.lanes == 0) {
    stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  }
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .stage = stage, .layout = layout_.get()};
  VkPipeline handle = nullptr;
  check(vk_.vkCreateComputePipelines(vk_.device, nullptr, 1, &info, nullptr, &handle), action, GPUPRIM_ERROR_COMPILE);
  return {handle, {vk_.device, vk_.vkDestroyPipeline}};
}

// Only the first for a key is kept, so that loads which fail later on do not pile pipelines up.
VkPipeline ModuleLoader::keep(const gpu::CacheKey& key, Owned<VkPipeline> pipeline) {
  const std::lock_guard lock(mutex_);
  return pipelines_.try_emplace(key.text(), std::move(pipeline)).first->second.get();
}

// An estimate, since Vulkan does not tell how many registers a kernel takes. No kernel's progress depends on it.
uint32_t ModuleLoader::resident_blocks(const gpu::Specialisation::Entry& entry, uint64_t shared_bytes) const {
  const uint64_t blocks =
      std::min<uint64_t>(properties_.multiprocessor_threads / entry.threads,
                         properties_.multiprocessor_shared_bytes / std::max<uint64_t>(shared_bytes, 1));
  return static_cast<uint32_t>(std::max<uint64_t>(blocks, 1)) * properties_.capabilities.multiprocessors;
}

}  // namespace gpuprim::vulkan
