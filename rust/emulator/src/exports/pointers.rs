//! The pointers that C callers pass.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::{ptr, slice};

use crate::error::{Code, Result, require};

/// A `T*` for a result. It may be null, and what it points to may be uninitialised.
#[repr(transparent)]
pub struct Out<'a, T>(Option<&'a mut MaybeUninit<T>>);

impl<T> Out<'_, T> {
    /// Stores what `make` gives. For a null pointer it is not run, so nothing is made and lost.
    pub fn fill(self, make: impl FnOnce() -> Result<T>) -> Result<()> {
        self.0.ok_or(Code::INVALID_VALUE)?.write(make()?);
        Ok(())
    }

    /// Stores a result that the caller is free not to ask for.
    pub fn offer(&mut self, value: T) {
        if let Some(place) = &mut self.0 {
            place.write(value);
        }
    }
}

/// Stores a pair of results, either of which the caller may leave out.
pub fn offer_both<A, B>(mut first: Out<A>, mut second: Out<B>, pair: Result<(A, B)>) -> Result<()> {
    let (a, b) = pair?;
    first.offer(a);
    second.offer(b);
    Ok(())
}

/// A `const char*` that is null or zero-terminated. Only a C caller can make one.
#[repr(transparent)]
pub struct Text<'a>(*const c_char, PhantomData<&'a CStr>);

impl<'a> Text<'a> {
    pub fn get(&self) -> Result<Cow<'a, str>> {
        require(!self.0.is_null())?;
        // SAFETY: by this type's contract, a pointer that is not null leads to a terminator.
        Ok(unsafe { CStr::from_ptr(self.0) }.to_string_lossy())
    }

    pub fn or(&self, default: &'a str) -> Cow<'a, str> {
        self.get().unwrap_or(default.into())
    }
}

fn check_array<T>(start: *const T, len: usize) -> Result<()> {
    require(!start.is_null() && len <= isize::MAX as usize / size_of::<T>())
}

/// # Safety
/// Unless it is null or `len` is 0, `start` must lead to `len` values that outlive `'a`.
pub unsafe fn array<'a, T>(start: *const T, len: usize) -> Result<&'a [T]> {
    if len == 0 {
        return Ok(&[]);
    }
    check_array(start, len)?;
    // SAFETY: the pointer is not null and the size is possible; the caller vouches for the rest.
    Ok(unsafe { slice::from_raw_parts(start, len) })
}

/// # Safety
/// As for [`array`], and nothing else may use the values meanwhile.
pub unsafe fn array_mut<'a, T>(start: *mut T, len: usize) -> Result<&'a mut [T]> {
    if len == 0 {
        return Ok(&mut []);
    }
    check_array(start, len)?;
    // SAFETY: as in `array`, and the caller has the values to itself.
    Ok(unsafe { slice::from_raw_parts_mut(start, len) })
}

/// Writes as many whole characters as fit with a terminator, and gives the bytes before that.
///
/// # Safety
/// Unless it is null, `buffer` must have room for `capacity` bytes.
pub unsafe fn write_text(buffer: *mut c_char, capacity: usize, text: &str) -> usize {
    if buffer.is_null() || capacity == 0 {
        return 0;
    }
    let len = (0..capacity.min(text.len() + 1))
        .rfind(|&end| text.is_char_boundary(end))
        .unwrap_or(0);
    // SAFETY: `len` is less than `capacity`, and no more than the text's length.
    unsafe {
        ptr::copy_nonoverlapping(text.as_ptr().cast(), buffer, len);
        buffer.add(len).write(0);
    }
    len
}

#[cfg(test)]
mod from_rust {
    use super::*;

    impl<'a, T> From<&'a mut MaybeUninit<T>> for Out<'a, T> {
        fn from(place: &'a mut MaybeUninit<T>) -> Self {
            Out(Some(place))
        }
    }

    impl<T> Out<'_, T> {
        pub fn null() -> Self {
            Out(None)
        }
    }

    impl<'a> From<&'a CStr> for Text<'a> {
        fn from(text: &'a CStr) -> Self {
            Text(text.as_ptr(), PhantomData)
        }
    }
}
