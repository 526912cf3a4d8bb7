// A thread's place in its block, and what the threads of a block do together. It follows the generated prelude.
// As in the kernels of CUDA and HIP, a workgroup is called a block and a subgroup a warp.

const u32 lanes = LANES;
const u32 warps = gl_WorkGroupSize.x / lanes;

// Vulkan does not say how local invocation ids are dealt to subgroups.
u32 lane_index() { return gl_SubgroupInvocationID; }
u32 warp_index() { return gl_SubgroupID; }
u32 thread_index() { return warp_index() * lanes + lane_index(); }
u32 block_index() { return gl_WorkGroupID.x; }
u32 block_count() { return gl_NumWorkGroups.x; }

// The value of an item that is one 64-bit integer.
u64 value_of(Words2 item) { return join_words(item.words[0], item.words[1]); }

// The number of items: the call's length, or the count that the device holds.
u64 item_count() { return Count_present ? value_of(Count_at(0ul, 0u)) : call_length(); }

// One bit for each lane.
#if LANES <= 32
#define LaneMask u32
u32 count_lanes(LaneMask mask) { return count_bits(mask); }
#elif LANES == 64
#define LaneMask uvec2
u32 count_lanes(LaneMask mask) { return count_bits(mask.x) + count_bits(mask.y); }
#else
#define LaneMask uvec4
u32 count_lanes(LaneMask mask) { return subgroupBallotBitCount(mask); }
#endif

LaneMask ballot(bool vote) { return LaneMask(subgroupBallot(vote)); }

// The lowest lane whose vote is true, and the highest up to this one; `lanes` if there is none.
#if LANES <= 32
u32 first_lane(bool vote) { return min(u32(findLSB(ballot(vote))), lanes); }
u32 last_lane_through(bool vote) { return min(u32(findMSB(ballot(vote) & gl_SubgroupLeMask.x)), lanes); }
#else
u32 first_lane(bool vote) {
  const uvec4 votes = subgroupBallot(vote);
  return LaneMask(votes) == LaneMask(0u) ? lanes : subgroupBallotFindLSB(votes);
}
u32 last_lane_through(bool vote) {
  const uvec4 votes = subgroupBallot(vote) & gl_SubgroupLeMask;
  return LaneMask(votes) == LaneMask(0u) ? lanes : subgroupBallotFindMSB(votes);
}
#endif

// Over all lanes, or over each group of `width`, for all of them. Shaders do without subgroupAdd and its kin: in some
// loops NVIDIA's driver 580 guards their instruction with the wrong predicate, so that only some lanes take part.
#define DEFINE_WARP_FOLD(name, op)                                                                             \
  u32 name(u32 value, u32 width) {                                                                             \
    GPUPRIM_FOR_EACH_POWER(mask, lanes, if (mask < width) value = op(value, subgroupShuffleXor(value, mask)))  \
    return value;                                                                                              \
  }                                                                                                            \
  u32 name(u32 value) { return name(value, lanes); }
DEFINE_WARP_FOLD(warp_sum, add_integer)
DEFINE_WARP_FOLD(warp_min, min)
DEFINE_WARP_FOLD(warp_max, max)
DEFINE_WARP_FOLD(warp_or, bit_or_integer)

u32 warp_inclusive_sum(u32 value) {
  GPUPRIM_FOR_EACH_POWER(delta, lanes, {
    const u32 before = subgroupShuffleUp(value, delta);
    if (lane_index() >= delta) value += before;
  })
  return value;
}

// For a condition that is the same in all lanes, though it comes from shared memory or a shuffle. Where NVIDIA's driver
// thinks that lanes may part, it makes every later shuffle and ballot check for that.
bool agreed(bool condition) { return subgroupAny(condition); }

// Adds one to a counter in shared memory, and gives what it held. Where NVIDIA's driver sees that all lanes add the
// same, it tests each time whether they share the counter, which takes longer than the atomic.
#define TAKE_NUMBER(counter) atomicAdd(counter, count_lanes(LaneMask(gl_SubgroupEqMask)))

// Orders the shared-memory accesses of a warp's lanes.
void warp_sync() {
  controlBarrier(gl_ScopeSubgroup, gl_ScopeSubgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
}

// A barrier that orders the block's accesses to device memory too.
void memory_barrier() {
  controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer | gl_StorageSemanticsShared,
                 gl_SemanticsAcquireRelease);
}

// A word that other blocks of the same launch change. It orders nothing else.
u32 load_relaxed(u64 address) {
  return atomicLoad(U32s(address).at[0], gl_ScopeDevice, gl_StorageSemanticsNone, gl_SemanticsRelaxed);
}
void store_relaxed(u64 address, u32 word) {
  atomicStore(U32s(address).at[0], word, gl_ScopeDevice, gl_StorageSemanticsNone, gl_SemanticsRelaxed);
}
