//! Looks for what CUDA needs before burn does, which would panic without it.

use std::sync::Arc;

use cubecl::config::cache::CacheConfig;
use cubecl::config::{CubeClRuntimeConfig, RuntimeConfig};
use cudarc::driver::CudaContext;

use crate::ComputeError;

/// Gets the first GPU ready, and returns its free bytes.
#[allow(unsafe_code)]
pub(crate) fn open() -> Result<usize, ComputeError> {
    // SAFETY: loading a library runs its initialisers. These are NVIDIA's, which burn loads next.
    let found = unsafe {
        [cudarc::driver::sys::is_culib_present(), cudarc::nvrtc::sys::is_culib_present()]
    };
    let has_headers = cubecl::cuda::install::cuda_path()
        .is_some_and(|path| path.join("include/cuda_runtime.h").exists());
    let reason = match found {
        [false, _] => "no NVIDIA driver is installed".into(),
        [_, false] => "the CUDA toolkit's NVRTC library is not on the library path".into(),
        _ if !has_headers => "the CUDA toolkit's headers are not under CUDA_PATH".into(),
        _ => match CudaContext::new(0)
            .and_then(|gpu| Ok((gpu.mem_get_info()?, gpu.compute_capability()?)))
        {
            Ok(((free, _), capability)) => {
                keep_compiled_kernels(capability);
                return Ok(free);
            }
            Err(error) => format!("the driver answers {error}"),
        },
    };
    Err(ComputeError::NoGpu(reason))
}

/// On disk, so that only the first run compiles them. The GPUs of a cluster share that folder.
fn keep_compiled_kernels((major, minor): (i32, i32)) {
    let mut config = CubeClRuntimeConfig::clone(&CubeClRuntimeConfig::get());
    let name = format!("dynavelo-{}-sm{major}{minor}", env!("CARGO_PKG_VERSION"));
    let folder = CacheConfig::default().root().join(name);
    if config.compilation.cache.is_none() && std::fs::create_dir_all(&folder).is_ok() {
        config.compilation.cache = Some(CacheConfig::File(folder));
        *CubeClRuntimeConfig::storage().lock() = Some(Arc::new(config));
    }
}
