//! Launching kernels.

use std::{iter, ptr};

use cudarc::driver::sys::{
    CUlaunchAttribute, CUlaunchAttributeID, CUlaunchAttributeValue, CUlaunchConfig,
};
use smallvec::SmallVec;

use crate::{Function, Result, Stream};

/// The most bytes, and so the most parameters, that a kernel can take.
const MAX_PARAMETER_BYTES: usize = 32764;

/// How many words [`Function::launch_short`] takes.
pub(crate) const SHORT_WORDS: usize = 8;

/// The size of a launch. The numbers are the caller's, unchecked: the driver refuses bad ones.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shape {
    /// Blocks in the grid.
    pub grid: [i32; 3],
    /// Threads in a block.
    pub block: [i32; 3],
    /// Bytes of dynamic shared memory for each block.
    pub shared: i32,
    /// Blocks in a cluster.
    pub cluster: Option<[i32; 3]>,
    /// Whether all blocks run at once, so that they can wait for each other.
    pub cooperative: bool,
}

impl Function {
    /// Queues the kernel on `stream`.
    ///
    /// `words` holds the arguments in order, each starting at a new word and filling as many as its
    /// parameter needs. If the parameters are unknown, each word is one argument.
    ///
    /// # Panics
    /// If `words` is too short for the parameters.
    #[inline(never)]
    pub fn launch(&self, stream: &Stream, shape: &Shape, words: &[u64]) -> Result<()> {
        let Some(parameters) = self.parameters() else {
            return self.launch_blind(stream, shape, words);
        };
        let mut arguments = SmallVec::<[*const u64; 16]>::new();
        let mut rest = words;
        for parameter in parameters {
            arguments.push(rest.as_ptr());
            rest = &rest[(parameter.size as usize).div_ceil(8).max(1)..];
        }
        // SAFETY: each parameter has a pointer, and the slicing above proved its size.
        unsafe { self.enqueue(stream, shape, &arguments, &mut shape.attributes()) }
    }

    /// As `launch`, for the first `count` of a few words. It is quicker for the usual kernel.
    #[inline]
    pub fn launch_short(
        &self,
        stream: &Stream,
        shape: &Shape,
        words: &[u64; SHORT_WORDS],
        count: usize,
    ) -> Result<()> {
        if !self.takes_short_words || shape.cluster.is_some() || shape.cooperative {
            return self.launch(stream, shape, &words[..count]);
        }
        // SAFETY: the kernel has no more parameters than these, and none is longer than a word.
        unsafe { self.enqueue(stream, shape, &words.each_ref().map(ptr::from_ref), &mut []) }
    }

    /// Launches a kernel of unknown parameters such that whatever the driver reads is ours.
    #[cold]
    fn launch_blind(&self, stream: &Stream, shape: &Shape, words: &[u64]) -> Result<()> {
        let padded: Vec<u64> = words
            .iter()
            .copied()
            .chain(iter::repeat_n(0, MAX_PARAMETER_BYTES.div_ceil(8)))
            .collect();
        let arguments: Vec<_> = (0..MAX_PARAMETER_BYTES)
            .map(|index| padded[index.min(words.len())..].as_ptr())
            .collect();
        // SAFETY: there are as many pointers as a kernel can have parameters, and as many bytes
        // behind each as a parameter can have.
        unsafe { self.enqueue(stream, shape, &arguments, &mut shape.attributes()) }
    }

    /// # Safety
    /// `arguments` must hold a pointer to enough bytes for each parameter.
    #[inline]
    unsafe fn enqueue(
        &self,
        stream: &Stream,
        shape: &Shape,
        arguments: &[*const u64],
        attributes: &mut [CUlaunchAttribute],
    ) -> Result<()> {
        self.device
            .require_same("kernel", stream.device(), "stream")?;
        let [grid_x, grid_y, grid_z] = shape.grid.map(i32::cast_unsigned);
        let [block_x, block_y, block_z] = shape.block.map(i32::cast_unsigned);
        let config = CUlaunchConfig {
            gridDimX: grid_x,
            gridDimY: grid_y,
            gridDimZ: grid_z,
            blockDimX: block_x,
            blockDimY: block_y,
            blockDimZ: block_z,
            sharedMemBytes: shape.shared.cast_unsigned(),
            hStream: stream.raw(),
            numAttrs: attributes.len() as u32,
            attrs: if attributes.is_empty() {
                ptr::null_mut()
            } else {
                attributes.as_mut_ptr()
            },
        };
        // Even with no attributes, this is quicker than `cuLaunchKernel`.
        // SAFETY: both handles are live, and the arguments are whole by the caller's word.
        let launched = stream.enqueue(format_args!("Launching {}", self.name), |api| unsafe {
            api.cuLaunchKernelEx(
                &raw const config,
                self.raw(),
                arguments.as_ptr(),
                ptr::null_mut(),
            )
        });
        launched.map_err(|error| self.explain_refusal(error, shape))
    }
}

impl Shape {
    fn attributes(&self) -> SmallVec<[CUlaunchAttribute; 2]> {
        let attribute = |id| CUlaunchAttribute {
            id,
            pad: [0; 4],
            value: CUlaunchAttributeValue { pad: [0; 64] },
        };
        let mut attributes = SmallVec::new();
        if let Some([x, y, z]) = self.cluster {
            let mut cluster = attribute(CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
            cluster.value.clusterDim.x = x.cast_unsigned();
            cluster.value.clusterDim.y = y.cast_unsigned();
            cluster.value.clusterDim.z = z.cast_unsigned();
            attributes.push(cluster);
        }
        if self.cooperative {
            let mut cooperative = attribute(CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_COOPERATIVE);
            cooperative.value.cooperative = 1;
            attributes.push(cooperative);
        }
        attributes
    }
}
