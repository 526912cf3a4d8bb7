//! Devices, and what became of each plugin.

use crate::error::{check, create, from_c, result_of, to_c, Result};
use crate::sys::{self, sized};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;

/// The library's version, such as "1.0.0".
pub fn version() -> String {
    // SAFETY: it is a static string.
    unsafe { from_c(sys::gpuprim_version()) }
}

/// One device of one backend. It lives as long as the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Device(pub(crate) *mut sys::gpuprim_device);

// SAFETY: any thread may use a device, and it is never released.
unsafe impl Send for Device {}
unsafe impl Sync for Device {}

/// What sort of hardware a [`Device`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// The host's processors.
    Cpu,
    /// A GPU with memory of its own.
    DiscreteGpu,
    /// A GPU that shares the host's memory.
    IntegratedGpu,
    /// A GPU interface that is emulated on the CPU.
    SoftwareGpu,
    /// A kind of a later version.
    Other,
}

/// Describes a [`Device`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// Such as "NVIDIA H100 80GB HBM3".
    pub name: String,
    /// Such as "cuda".
    pub backend: String,
    /// What the device lacks, if anything.
    pub incomplete: Option<String>,
    /// The size of its memory.
    pub memory_bytes: u64,
    /// Its number within the backend, as in "cuda:0".
    pub ordinal: u32,
    /// What sort of hardware it is.
    pub kind: DeviceKind,
    /// The lanes in a warp, wave or subgroup; 1 on a CPU.
    pub subgroup_width: u32,
}

/// What a [`Device`]'s pool holds. Pinned memory is not counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolInfo {
    /// 0 if there is none.
    pub limit_bytes: u64,
    /// By arrays, recordings and calls that have not returned.
    pub used_bytes: u64,
    /// Kept for reuse.
    pub idle_bytes: u64,
}

// SAFETY of the calls below: their pointers are devices, C strings and live results, and the strings that they give
// last as long as the process.
impl Device {
    /// The default device, which a call uses when nothing else chooses one.
    pub fn best() -> Result<Self> {
        create(|out| unsafe { sys::gpuprim_device_default(out, ptr::null_mut()) }).map(Self)
    }

    /// Why [`Device::best`] is the default.
    pub fn why_best() -> Result<String> {
        let mut reason = ptr::null();
        create(|out| unsafe { sys::gpuprim_device_default(out, &mut reason) })?;
        Ok(unsafe { from_c(reason) })
    }

    /// The devices, best first.
    pub fn all() -> Result<Vec<Self>> {
        let count = result_of(0, |out| unsafe { sys::gpuprim_device_count(out) })?;
        (0..count).map(|index| create(|out| unsafe { sys::gpuprim_device_get(index, out) }).map(Self)).collect()
    }

    /// The first device that matches a name such as "cpu", "cuda:1" or "hip,cpu".
    pub fn find(name: &str) -> Result<Self> {
        let name = to_c(name)?;
        create(|out| unsafe { sys::gpuprim_device_find(name.as_ptr(), out) }).map(Self)
    }

    /// Stands for every GPU of `target`, such as "sm_90". Calls on its dry streams store their kernels in `folder`, or
    /// by default in the kernel cache.
    pub fn offline(target: &str, folder: Option<&Path>) -> Result<Self> {
        let target = to_c(target)?;
        let folder = folder.map(|path| to_c(path.as_os_str().as_bytes())).transpose()?;
        let mut options = sized!(gpuprim_offline_options);
        options.folder = folder.as_ref().map_or(ptr::null(), |text| text.as_ptr());
        create(|out| unsafe { sys::gpuprim_device_offline(target.as_ptr(), &options, out) }).map(Self)
    }

    /// Describes the device.
    pub fn info(self) -> Result<DeviceInfo> {
        let info = result_of(sized!(gpuprim_device_info), |out| unsafe { sys::gpuprim_device_get_info(self.0, out) })?;
        Ok(DeviceInfo {
            name: unsafe { from_c(info.name) },
            backend: unsafe { from_c(info.backend) },
            incomplete: (!info.incomplete.is_null()).then(|| unsafe { from_c(info.incomplete) }),
            memory_bytes: info.memory_bytes,
            ordinal: info.ordinal,
            kind: match info.kind {
                sys::GPUPRIM_DEVICE_CPU => DeviceKind::Cpu,
                sys::GPUPRIM_DEVICE_DISCRETE_GPU => DeviceKind::DiscreteGpu,
                sys::GPUPRIM_DEVICE_INTEGRATED_GPU => DeviceKind::IntegratedGpu,
                sys::GPUPRIM_DEVICE_SOFTWARE_GPU => DeviceKind::SoftwareGpu,
                _ => DeviceKind::Other,
            },
            subgroup_width: info.subgroup_width,
        })
    }

    /// What the device's pool holds.
    pub fn pool_info(self) -> Result<PoolInfo> {
        let info =
            result_of(sized!(gpuprim_pool_info), |out| unsafe { sys::gpuprim_device_get_pool_info(self.0, out) })?;
        Ok(PoolInfo { limit_bytes: info.limit_bytes, used_bytes: info.used_bytes, idle_bytes: info.idle_bytes })
    }

    /// Keeps the pool within `bytes`; 0 lifts the limit. What would go beyond it fails, or is worked in chunks.
    pub fn set_pool_limit(self, bytes: u64) -> Result<()> {
        check(unsafe { sys::gpuprim_device_set_pool_limit(self.0, bytes) })
    }

    /// Gives the pool's idle memory back to the system.
    pub fn trim(self) -> Result<()> {
        check(unsafe { sys::gpuprim_device_trim(self.0) })
    }

    /// The C handle.
    pub fn as_raw(self) -> *mut sys::gpuprim_device {
        self.0
    }

    /// A device from the C interface, such as one that `vulkan.h` made.
    ///
    /// # Safety
    /// `raw` must be a device, and not null.
    pub unsafe fn from_raw(raw: *mut sys::gpuprim_device) -> Self {
        Self(raw)
    }
}

/// What became of a [`Candidate`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Fate {
    /// It has devices.
    Loaded,
    /// It is sound, but found no device.
    NoDevice,
    /// `GPUPRIM_BACKEND` left it out, or an earlier plugin has its name.
    Skipped,
    /// It is no plugin that the library can use, or it failed to start.
    Refused,
}

/// A file that was looked at as a plugin, or a registered plugin.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Candidate {
    /// Empty for a registered plugin.
    pub path: String,
    /// Empty if it was refused before it gave a name.
    pub backend: String,
    /// Why it was not loaded.
    pub reason: String,
    /// What became of it.
    pub fate: Fate,
    /// How many devices it has.
    pub device_count: u32,
}

/// The plugins that were tried, in order.
pub fn candidates() -> Result<Vec<Candidate>> {
    // SAFETY: the results are live, and their strings last as long as the process.
    let describe = |index| {
        let info =
            result_of(sized!(gpuprim_candidate_info), |out| unsafe { sys::gpuprim_candidate_get_info(index, out) })?;
        let [path, backend, reason] = [info.path, info.backend, info.reason].map(|text| unsafe { from_c(text) });
        let fate = match info.fate {
            sys::GPUPRIM_CANDIDATE_LOADED => Fate::Loaded,
            sys::GPUPRIM_CANDIDATE_NO_DEVICE => Fate::NoDevice,
            sys::GPUPRIM_CANDIDATE_SKIPPED => Fate::Skipped,
            _ => Fate::Refused,
        };
        Ok(Candidate { path, backend, reason, fate, device_count: info.device_count })
    };
    (0..result_of(0, |out| unsafe { sys::gpuprim_candidate_count(out) })?).map(describe).collect()
}
