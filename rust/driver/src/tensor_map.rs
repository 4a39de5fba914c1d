//! Tensor maps: descriptors with which a kernel copies tiles of an array in bulk.

use cudarc::driver::sys::CUtensorMap;

use crate::{Device, Result, Status};

/// The layout of a tensor in device memory. Dimension 0 is the one whose elements are adjacent.
#[derive(Clone, Debug)]
pub struct TensorLayout<'a> {
    /// The `CUtensorMapDataType`.
    pub element: i32,
    /// The device address of the first element.
    pub address: u64,
    /// The elements in each dimension.
    pub sizes: &'a [u64],
    /// The bytes from one index to the next, in each dimension but the first.
    pub strides: &'a [u64],
    /// The elements of a tile in each dimension.
    pub tile: &'a [u32],
    /// The `CUtensorMapSwizzle`.
    pub swizzle: i32,
    /// Whether elements out of bounds read as NaN rather than zero.
    pub fill_with_nan: bool,
}

impl Device {
    /// Encodes a tensor map, as the words of a kernel argument.
    ///
    /// # Panics
    /// If the layout's lists disagree about the rank.
    pub fn encode_tensor_map(&self, layout: &TensorLayout<'_>) -> Result<[u64; 16]> {
        let TensorLayout {
            element,
            address,
            sizes,
            strides,
            tile,
            swizzle,
            fill_with_nan,
        } = *layout;
        let rank = sizes.len();
        assert!(
            tile.len() == rank && strides.len() + 1 == rank,
            "the ranks differ"
        );
        let steps = vec![1; rank];
        // The driver wants a list of strides even when the rank leaves it empty.
        let strides = [strides, &[0]].concat();
        let mut map = CUtensorMap { opaque: [0; 16] };
        // SAFETY: each list is as long as the rank requires, and the map is an aligned output.
        let encoded = self.enter("Encoding a tensor map", |api| unsafe {
            api.cuTensorMapEncodeTiled(
                &raw mut map,
                element,
                rank as u32,
                address,
                sizes.as_ptr(),
                strides.as_ptr(),
                tile.as_ptr(),
                steps.as_ptr(),
                0,
                swizzle,
                0,
                fill_with_nan.into(),
            )
        });
        encoded
            .map(|()| map.opaque)
            .map_err(|error| match error.status() {
                Status::NOT_SUPPORTED if self.capability().is_ok_and(|class| class.major < 9) => {
                    error.and("tensor maps need a GPU of class sm_90 or later")
                }
                _ => error,
            })
    }
}
