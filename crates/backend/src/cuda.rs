//! Looks for what CUDA needs before burn does, which would panic without it.

use cudarc::driver::CudaContext;

use crate::ComputeError;

/// The free bytes of the first GPU.
#[allow(unsafe_code)]
pub(crate) fn free_memory() -> Result<usize, ComputeError> {
    // SAFETY: loading a library runs its initialisers. These are NVIDIA's, which burn loads next.
    let found = unsafe {
        [cudarc::driver::sys::is_culib_present(), cudarc::nvrtc::sys::is_culib_present()]
    };
    let has_headers = cubecl_cuda::install::cuda_path()
        .is_some_and(|path| path.join("include/cuda_runtime.h").exists());
    let reason = match found {
        [false, _] => "no NVIDIA driver is installed".into(),
        [_, false] => "the CUDA toolkit's NVRTC library is not on the library path".into(),
        _ if !has_headers => "the CUDA toolkit's headers are not under CUDA_PATH".into(),
        _ => match CudaContext::new(0).and_then(|gpu| gpu.mem_get_info()) {
            Ok((free, _)) => return Ok(free),
            Err(error) => format!("the driver answers {error}"),
        },
    };
    Err(ComputeError::NoGpu(reason))
}
